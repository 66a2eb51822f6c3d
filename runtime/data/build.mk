# Three header-only C++ libraries (fast_float, Dragonbox, RapidJSON) each get a thin C face.
RUNTIME_OBJECTS += $(BUILD)/runtime/support/number.o $(BUILD)/runtime/data/json_events.o
RUNTIME_LIBS += -lcsv -l:libutf8proc.a -ldragonbox_to_chars

# RapidJSON 1.1 adds to a null pointer to find that its stack is empty.
$(BUILD)/runtime/data/json_events.o: override CFLAGS += -fno-sanitize=pointer-overflow

$(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(addprefix -isystem ,$(wildcard /usr/include/dragonbox-*)) -DNDEBUG -std=c++17 -fPIC \
		-fvisibility=hidden -fno-exceptions -fno-rtti -Wall -Wextra $(SANITIZE) $(CFLAGS) -MMD -MP -c $< -o $@
