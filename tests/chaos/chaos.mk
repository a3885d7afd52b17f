# `make chaos` disturbs a simulated station for CHAOS_ROUNDS rounds, seeded from CHAOS_SEED on.

CHAOS_SEED ?= 1
CHAOS_ROUNDS ?= 5
CHAOS_SHIM := $(BUILD)/tests/chaos/shim.so

.PHONY: chaos

# Without CFLAGS: it is also loaded into programs that have no sanitizer.
$(CHAOS_SHIM): tests/chaos/shim.c
	@mkdir -p $(@D)
	@$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) -O1 -fPIC -shared -o $@ $<

check: $(CHAOS_SHIM)

chaos:
	@tests/setup build test
	+@$(SUBMAKE) all $(CHAOS_SHIM)
	@rm -rf $(BUILD)/chaos
	@for seed in $$(seq $(CHAOS_SEED) $$(($(CHAOS_SEED) + $(CHAOS_ROUNDS) - 1))); do \
		tests/chaos/round $(BUILD) $(BUILD)/chaos/$$seed $$seed || exit; \
	done
