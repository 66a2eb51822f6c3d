# Only the headers are needed here: libraries.c loads Cairo, Pango and Graphviz when a command first draws.
PLOT_CPPFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I pangocairo libgvc))
$(BUILD)/tools/plot/%: ALL_CPPFLAGS += $(PLOT_CPPFLAGS)
