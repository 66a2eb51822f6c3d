# Fused multiply-adds are welcome in the sampler's vector loops: no result there is compared across machines.
$(call objects,runtime/hamiltonian runtime/warmup): ALL_CFLAGS += -ffp-contract=fast
