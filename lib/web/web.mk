# The console's assets are built into it, and `make demo-live` shows it at work.

$(call objects,lib/web/assets.c): $(wildcard lib/web/*.css lib/web/*.js lib/web/*.svg)

.PHONY: demo-live
demo-live:
	@tests/setup build
	+@$(SUBMAKE) all
	@PATH='$(abspath $(BUILD))/bin':"$$PATH" adapters/seafloor/demo-live $(BUILD)/demo-live
