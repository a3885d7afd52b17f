# `make demo-cluster` shows a migration and a failover.

.PHONY: demo-cluster
demo-cluster:
	@tests/setup build test
	+@$(SUBMAKE) all
	@PATH='$(abspath $(BUILD))/bin':"$$PATH" adapters/seafloor/demo-cluster $(BUILD)/demo-cluster
