#include "chart/canvas.h"

#include "text/escape.h"

static double width_of(const sn_canvas *canvas, sn_bytes escaped)
{
    return (double)sn_terminal_width(escaped) * canvas->medium->character_width;
}

double sn_canvas_measure(const sn_canvas *canvas, const char *text)
{
    sn_buffer escaped = {0};
    sn_escape_terminal(&escaped, sn_bytes_of(text));
    const double width = width_of(canvas, sn_buffer_bytes(&escaped));
    sn_buffer_free(&escaped);
    return width;
}

static void shorten(const sn_canvas *canvas, sn_buffer *escaped, double room)
{
    const sn_bytes whole = sn_buffer_bytes(escaped);
    double width = canvas->medium->character_width;
    for (escaped->size = 0; escaped->size < whole.size;) {
        const sn_bytes rest = sn_bytes_after(whole, escaped->size);
        const sn_bytes character = {rest.data, sn_utf8_next(rest, NULL)};
        width += width_of(canvas, character);
        if (width > room)
            break;
        escaped->size += character.size;
    }
    sn_buffer_put_string(escaped, "…");
}

void sn_canvas_write(sn_canvas *canvas, sn_point at, sn_alignment alignment, sn_style style,
                     const char *text, double room)
{
    sn_buffer escaped = {0};
    sn_escape_terminal(&escaped, sn_bytes_of(text));
    if (width_of(canvas, sn_buffer_bytes(&escaped)) > room)
        shorten(canvas, &escaped, room);
    if (escaped.size > 0)
        canvas->medium->text(canvas, at, alignment, style, sn_buffer_bytes(&escaped));
    sn_buffer_free(&escaped);
}
