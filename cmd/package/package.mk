# install, uninstall, dist and deb. The programs find share/ from where they are, so the installed
# tree may be moved.

PREFIX ?= /usr/local
TREE = $(DESTDIR)$(PREFIX)
RELEASE := sntools-$(VERSION)
COMPLETIONS := share/bash-completion/completions
PAGES := $(notdir $(wildcard man/*.[157]))
page_folder = share/man/man$(subst .,,$(suffix $(1)))

.PHONY: install uninstall dist deb

install: all
	install -D -t '$(TREE)/bin' $(TOOLS:%=$(BUILD)/bin/%)
	$(if $(filter store,$(FOLDERS)),install -D -m 644 -t '$(TREE)/lib' $(EXTENSION))
	@$(foreach page,$(PAGES),install -D -m 644 -t '$(TREE)/$(call page_folder,$(page))' man/$(page) &&) :
	@$(foreach tool,$(TOOLS),install -D -m 644 cmd/package/completion.bash '$(TREE)/$(COMPLETIONS)/$(tool)' &&) :
	install -d '$(TREE)/share/sntools'
	cp -R adapters $(wildcard cmd/package/examples) '$(TREE)/share/sntools'
	chmod -R u=rwX,go=rX '$(TREE)/share/sntools'

uninstall:
	@rm -f $(foreach tool,$(ALL_TOOLS),'$(TREE)/bin/$(tool)' '$(TREE)/$(COMPLETIONS)/$(tool)') \
		$(foreach page,$(PAGES),'$(TREE)/$(call page_folder,$(page))/$(page)') \
		'$(TREE)/lib/$(notdir $(EXTENSION))'
	@find adapters $(wildcard cmd/package/examples) -depth | sed 's|^cmd/package/||' | \
		while read -r name; do rm -df "$(TREE)/share/sntools/$$name" || :; done
	@rm -df '$(TREE)/share/sntools' || echo 'Files of your own are left there.'

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/$(RELEASE).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--exclude=__pycache__ --transform='s|^|$(RELEASE)/|S' \
		cmd lib man adapters tests Makefile README.md .ci .clang-format .clang-tidy .gitignore

deb:
	@tests/setup build deb
	@rm -rf $(BUILD)/deb
	+@$(SUBMAKE) -s install DESTDIR=$(BUILD)/deb/debian/sntools PREFIX=/usr
	@cmd/package/deb $(BUILD)/deb $(VERSION) $(BUILD)
