# LLVM is linked statically: it starts four times as fast, and a host may then hold another.
LLVM_ARCHIVES := -L$(shell $(LLVM_CONFIG) --libdir) $(shell $(LLVM_CONFIG) --link-static --libs orcjit native)
COMPILER_LIBS += $(LLVM_ARCHIVES) -l:libstdc++.a -l:libz.a -l:libzstd.a -static-libgcc
ALL_CPPFLAGS += -isystem $(shell $(LLVM_CONFIG) --includedir)
