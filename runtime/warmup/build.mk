# The fits loop over arrays of any length, which -O2 alone leaves scalar.
$(call objects,runtime/warmup): ALL_CFLAGS += -ftree-vectorize
