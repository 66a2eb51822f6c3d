# Three header-only C++ libraries (fast_float, Dragonbox, RapidJSON) each get a thin C face.
RUNTIME_OBJECTS += $(BUILD)/runtime/support/number.o $(BUILD)/runtime/data/json_events.o
RUNTIME_LIBS += -lcsv -l:libutf8proc.a -ldragonbox_to_chars

$(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(addprefix -isystem ,$(wildcard /usr/include/dragonbox-*)) -DNDEBUG -std=c++17 -fPIC \
		-fvisibility=hidden -fno-exceptions -fno-rtti -Wall -Wextra $(SANITIZE) $(CFLAGS) -MMD -MP -c $< -o $@
