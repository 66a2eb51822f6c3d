// A C face on RapidJSON's streaming reader.
extern "C" {
#include "runtime/data/json_events.h"
}

#define RAPIDJSON_NEW(x) nullptr // the reader is handed its allocator, so it needs no C++ runtime
#define RAPIDJSON_DELETE(x) (void)(x)
#include <rapidjson/error/en.h>
#include <rapidjson/filereadstream.h>
#include <rapidjson/reader.h>

using namespace rapidjson;

namespace {
struct Relay : BaseReaderHandler<UTF8<>, Relay> {
    JsonHandler *handle;
    void *context;

    bool Null() { return RawNumber("NaN", 3, false); }
    bool Bool(bool value) { return RawNumber(value ? "1" : "0", 1, false); }
    bool RawNumber(const char *text, SizeType length, bool) {
        return handle(context, JSON_NUMBER, text, length);
    }
    bool String(const char *text, SizeType length, bool) {
        return handle(context, JSON_STRING, text, length);
    }
    bool Key(const char *text, SizeType length, bool) { return handle(context, JSON_KEY, text, length); }
    bool StartObject() { return handle(context, JSON_OBJECT_START, "", 0); }
    bool EndObject(SizeType) { return handle(context, JSON_OBJECT_END, "", 0); }
    bool StartArray() { return handle(context, JSON_ARRAY_START, "", 0); }
    bool EndArray(SizeType) { return handle(context, JSON_ARRAY_END, "", 0); }
};
} // namespace

const char *json_events(FILE *stream, JsonHandler *handle, void *context, size_t *offset) {
    constexpr unsigned flags =
        kParseNumbersAsStringsFlag | kParseNanAndInfFlag | kParseCommentsFlag | kParseTrailingCommasFlag;
    char buffer[32 * 1024];
    FileReadStream input(stream, buffer, sizeof buffer);
    CrtAllocator allocator;
    Reader reader(&allocator);
    Relay relay{{}, handle, context};
    ParseResult result = reader.Parse<flags>(input, relay);
    *offset = result.Offset();
    return result.IsError() ? GetParseError_En(result.Code()) : nullptr;
}
