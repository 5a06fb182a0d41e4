#include "daemon/routes/tag_reply.h"

size_t ncrf_tag_reply_bound(const ncrf_tag_request *request, size_t body_size,
                            const ncrf_served *model)
{
    size_t each_token = sizeof "\"\",," + model->longest_tag;
    if (request->has_strings)
        each_token += sizeof "[1234567890,1234567890]";
    size_t each_sentence = sizeof "{\"tokens\":[],\"tags\":[],\"offsets\":[]}";
    size_t text = 3 * body_size; /* "\n" comes back as "\u000a". */
    return model->identity.size + text + request->tokens.count * each_token +
           request->sentences * each_sentence;
}

static void add_comma_unless(ncrf_buffer *out, bool first)
{
    if (!first)
        ncrf_buffer_add(out, ",", 1);
}

/* printf would take longer over a token's offsets than tagging it does. */
static void add_number(ncrf_buffer *out, size_t number)
{
    char digits[sizeof "18446744073709551615"];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    ncrf_buffer_add(out, digits + start, sizeof digits - start);
}

static size_t count_code_points(const char *from, const char *to)
{
    size_t count = 0;
    for (; from < to; from++)
        count += !ncrf_utf8_continues(*from);
    return count;
}

static void add_offsets(ncrf_buffer *out, const ncrf_tag_request *request, size_t sentence)
{
    const char *counted = request->sources[sentence];
    size_t end = 0;
    ncrf_buffer_add_text(out, ",\"offsets\":[");
    for (size_t i = request->starts[sentence]; i < request->starts[sentence + 1]; i++) {
        ncrf_str token = request->tokens.items[i];
        size_t start = end + count_code_points(counted, token.data);
        counted = token.data + token.size;
        end = start + count_code_points(token.data, counted);
        add_comma_unless(out, i == request->starts[sentence]);
        ncrf_buffer_add_text(out, "[");
        add_number(out, start);
        ncrf_buffer_add_text(out, ",");
        add_number(out, end);
        ncrf_buffer_add_text(out, "]");
    }
    ncrf_buffer_add_text(out, "]");
}

static void add_sentence(ncrf_buffer *out, const ncrf_tag_request *request, size_t sentence,
                         const ncrf_served *model, const ncrf_tag *tags)
{
    size_t first = request->starts[sentence];
    size_t end = request->starts[sentence + 1];
    ncrf_buffer_add_text(out, "{\"tokens\":[");
    for (size_t i = first; i < end; i++) {
        add_comma_unless(out, i == first);
        ncrf_buffer_add_json(out, request->tokens.items[i]);
    }
    ncrf_buffer_add_text(out, "],\"tags\":[");
    for (size_t i = first; i < end; i++) {
        add_comma_unless(out, i == first);
        ncrf_buffer_add(out, model->tags[tags[i]].data, model->tags[tags[i]].size);
    }
    ncrf_buffer_add_text(out, "]");
    if (request->sources[sentence])
        add_offsets(out, request, sentence);
    ncrf_buffer_add_text(out, "}");
}

void ncrf_tag_reply_write(ncrf_buffer *out, const ncrf_tag_request *request,
                          const ncrf_served *model, const ncrf_tag *tags)
{
    /* Room for a usual reply, so that the buffer seldom has to grow. */
    (void)ncrf_buffer_room(out, 256 + 20 * request->tokens.count + 32 * request->sentences);
    ncrf_buffer_add_text(out, "{");
    ncrf_buffer_add(out, model->identity.data, model->identity.size);
    ncrf_buffer_add_text(out, ",\"sentences\":[");
    for (size_t s = 0; s < request->sentences && !out->failed; s++) {
        add_comma_unless(out, s == 0);
        add_sentence(out, request, s, model, tags);
    }
    ncrf_buffer_add_text(out, "]}\n");
}
