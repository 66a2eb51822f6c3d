# libfunnel, installing, and the Debian package.
VERSION := $(shell sed -n 's/.*FUNNEL_VERSION "\(.*\)"/\1/p' runtime/include/funnel/error.h)
# Until 1.0, a minor version may change the layout of the public structs.
SONAME := libfunnel.so.$(basename $(VERSION))
SHARED_LIBRARY := $(BUILD)/lib/$(SONAME)
STATIC_LIBRARY := $(BUILD)/lib/libfunnel.a

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

.PHONY: libraries manual install uninstall deb
libraries: $(SHARED_LIBRARY) $(STATIC_LIBRARY)

$(SHARED_LIBRARY): $(COMPILER_OBJECTS) $(RUNTIME_OBJECTS) tools/package/exports.map
	@mkdir -p $(@D)
	@echo link $@
	@$(CC) $(ALL_LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script,tools/package/exports.map,-Bsymbolic \
		$(filter %.o,$^) $(COMPILER_LIBS) $(RUNTIME_LIBS) -o $@
	@ln -sf $(SONAME) $(@D)/libfunnel.so

# One object that holds LLVM and the other archives, in which only funnel_* stays global.
# C++'s unique symbols can be made local only once they are weak. The C++ library is left to the host.
ALL_LIBS = $(subst -l:libstdc++.a,-lstdc++,$(filter-out -static-libgcc,$(COMPILER_LIBS) $(RUNTIME_LIBS)))
FOLDED_LIBS = $(filter -L% -lLLVM% -ldragonbox% %.a,$(ALL_LIBS))
$(STATIC_LIBRARY): $(COMPILER_OBJECTS) $(RUNTIME_OBJECTS) $(SHARED_LIBRARY)
	@echo link $@
	@$(CC) -fuse-ld=lld -B$(LLVM_BIN) -r -nostdlib -Wl,--gc-sections,--force-group-allocation \
		$$(nm -D --defined-only -j $(SHARED_LIBRARY) | sed 's/^/-u /') $(filter %.o,$^) $(FOLDED_LIBS) -o $(@D)/funnel.o
	@objcopy --wildcard --weaken-symbol='_Z*' --strip-debug $(@D)/funnel.o
	@objcopy --wildcard --keep-global-symbol='funnel_*' $(@D)/funnel.o
	@$(AR) rcs $@ $(@D)/funnel.o
	@rm $(@D)/funnel.o

manual: $(EXECUTABLE) commands
	@rm -rf $(BUILD)/man && mkdir -p $(BUILD)/man
	@for command in funnel $(notdir $(MPI_EXECUTABLE)) $$($< --list); do \
		help2man --no-info --name="$$($(<D)/$$command --help | sed -n 2p)" --source="Funnel $(VERSION)" \
			--output=$(BUILD)/man/$$command.1 $(<D)/$$command || exit 1; \
	done
	@sed -i -E '/^\.S[HS] "?(EXAMPLE|Example)/a .nf' $(BUILD)/man/*.1

ROOT = $(DESTDIR)$(PREFIX)
install: commands libraries manual
	install -D -s $(EXECUTABLE) "$(ROOT)/bin/funnel"
	for command in $$($(EXECUTABLE) --list); do ln -sf funnel "$(ROOT)/bin/$$command"; done
	$(if $(MPI_EXECUTABLE),install -s -t "$(ROOT)/bin" $(MPI_EXECUTABLE))
	install -D -s -m 644 -t "$(DESTDIR)$(LIBDIR)" $(SHARED_LIBRARY)
	install -m 644 -t "$(DESTDIR)$(LIBDIR)" $(STATIC_LIBRARY)
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libfunnel.so"
	install -D -m 644 -t "$(ROOT)/include" runtime/include/funnel.h
	install -D -m 644 -t "$(ROOT)/include/funnel" runtime/include/funnel/*.h
	install -D -m 644 -t "$(ROOT)/share/man/man1" $(BUILD)/man/*.1
	install -D -m 644 -t "$(ROOT)/share/doc/funnel" README.md CHANGELOG.md LICENSE
	install -D -m 644 -t "$(ROOT)/share/doc/funnel/docs" docs/*.md docs/*.svg
	install -D -m 644 -t "$(ROOT)/share/doc/funnel/docs/tutorial" docs/tutorial/*
	install -D -m 644 -t "$(ROOT)/share/doc/funnel/models" $(wildcard models/*.*)
	install -D -m 644 -t "$(ROOT)/share/doc/funnel/models/methods" $(wildcard models/methods/*.*)
	install -D -m 644 -t "$(ROOT)/share/doc/funnel/tools/examples" $(wildcard tools/examples/*.*)
	install -d "$(DESTDIR)$(LIBDIR)/pkgconfig"
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR:$(PREFIX)/%=$${prefix}/%)|; s|@VERSION@|$(VERSION)|' \
		-e 's|@PRIVATE@|$(filter-out $(FOLDED_LIBS),$(ALL_LIBS))|' \
		tools/package/funnel.pc.in > "$(DESTDIR)$(LIBDIR)/pkgconfig/funnel.pc"
	if [ -z "$(DESTDIR)" ] && [ -w /etc/ld.so.cache ]; then ldconfig; fi

uninstall:
	if [ -x "$(ROOT)/bin/funnel" ]; then for command in $$("$(ROOT)/bin/funnel" --list) mcmc-run-mpi funnel; do \
		rm -f "$(ROOT)/bin/$$command" "$(ROOT)/share/man/man1/$$command.1"; \
	done; fi
	rm -f $(foreach file,$(SONAME) libfunnel.so libfunnel.a pkgconfig/funnel.pc,"$(DESTDIR)$(LIBDIR)/$(file)")
	rm -rf "$(ROOT)/include/funnel.h" "$(ROOT)/include/funnel" "$(ROOT)/share/doc/funnel"

deb: commands libraries
	rm -rf $(BUILD)/deb
	$(MAKE) install MPI= DESTDIR=$(abspath $(BUILD))/deb/debian/funnel PREFIX=/usr LIBDIR=/usr/lib/$$($(CC) -print-multiarch)
	tools/package/make-deb $(BUILD)/deb $(VERSION)
