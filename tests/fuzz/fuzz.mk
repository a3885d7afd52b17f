# The fuzz targets. Every build has them as programs that replay files, for tests/cli/fuzz.bats.
# `make fuzz` builds them with libFuzzer, and runs each, or those in ONLY, for FUZZ_SECONDS.

FUZZ_SECONDS ?= 600
FUZZ_MAIN ?= replay
FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/targets/*.c)))
FUZZ_SUPPORT := $(call objects,tests/fuzz/fuzz.c)
SEEDERS_PATH = PATH='$(abspath $(BUILD))/seeders:$(abspath $(BUILD))/fuzzers':"$$PATH"

.PHONY: fuzz fuzz-targets

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/targets/%.o $(call objects,tests/fuzz/$(FUZZ_MAIN).c) \
		$(FUZZ_SUPPORT) $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) $(if $(filter entry,$(FUZZ_MAIN)),-fsanitize=fuzzer) $(LIBS)

# Tools that write no checksums, as the targets expect none. They make the seeds.
$(BUILD)/seeders/%: $(BUILD)/obj/cmd/%.o $(FUZZ_SUPPORT) $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) $(LIBS)

fuzz-targets: $(FUZZ_TARGETS:%=$(BUILD)/fuzzers/%) $(SHIPPED)

check: fuzz-targets

fuzz:
	@tests/setup build fuzz
	+@$(SUBMAKE) $(SHIPPED) $(addprefix $(BUILD)/seeders/,snadapt snquery snshed snsim snstore) \
		$(BUILD)/fuzzers/fragments
	+@$(SUBMAKE) BUILD=$(BUILD)/fuzz CC=clang FUZZ_MAIN=entry \
		CFLAGS='-O1 -g1 $(SANITIZERS) -fsanitize=fuzzer-no-link' fuzz-targets
	@$(SEEDERS_PATH) tests/fuzz/seed $(BUILD)/fuzz/corpus
	@$(SEEDERS_PATH) tests/fuzz/run $(BUILD)/fuzz $(FUZZ_SECONDS) $(or $(ONLY),$(FUZZ_TARGETS))
