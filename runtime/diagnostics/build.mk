RUNTIME_LIBS += $(shell pkg-config --libs kissfft-float)
