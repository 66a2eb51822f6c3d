GRAMMAR_OBJECTS := $(BUILD)/grammar/parser.o $(BUILD)/grammar/scanner.o
COMPILER_OBJECTS += $(GRAMMAR_OBJECTS)
GENERATED_HEADERS += $(BUILD)/grammar/parser.h

$(BUILD)/grammar/parser.c $(BUILD)/grammar/parser.h &: grammar/parser.y
	@mkdir -p $(@D)
	bison -Wall -Werror --header=$(BUILD)/grammar/parser.h -o $(BUILD)/grammar/parser.c $<

$(BUILD)/grammar/scanner.c: grammar/scanner.l
	@mkdir -p $(@D)
	flex -o $@ $<

$(GRAMMAR_OBJECTS) $(call objects,grammar): $(BUILD)/grammar/parser.h

$(GRAMMAR_OBJECTS): %.o: %.c
	@echo cc $@
	@$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -Wno-unused-function -Wno-unused-parameter -Wno-unused-but-set-variable \
		-MMD -MP -c $< -o $@
