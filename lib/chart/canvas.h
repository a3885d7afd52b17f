/* canvas.h - a surface to draw on, SVG or a terminal's characters, which grows downwards. */
#ifndef SN_CHART_CANVAS_H
#define SN_CHART_CANVAS_H

#include "base/buffer.h"

/* In dots, rightwards and downwards from the top left corner. */
typedef struct {
    double x, y;
} sn_point;

typedef enum { SN_ALIGN_LEFT, SN_ALIGN_CENTRE, SN_ALIGN_RIGHT } sn_alignment;
typedef enum { SN_STYLE_PLAIN, SN_STYLE_HEADING, SN_STYLE_TITLE } sn_style;
typedef enum { SN_RULING_GRID, SN_RULING_AXIS, SN_RULING_TICK, SN_RULING_WHISKER } sn_ruling;

typedef struct sn_canvas sn_canvas;

/* An `ink` is a series' number, which chooses its colour. */
typedef struct {
    uint32_t width, min_width, height, min_height; /* in the user's units */
    double dots_across, dots_down;                 /* to one of those units */
    double character_width, line_height;
    double margin; /* around the picture */
    double inset;  /* from an axis to the area that it measures */
    sn_canvas *(*create)(void);
    void (*line)(sn_canvas *canvas, const sn_point *points, size_t count, uint32_t ink);
    void (*dot)(sn_canvas *canvas, sn_point at, uint32_t ink);
    void (*band)(sn_canvas *canvas, const sn_point *tops, const sn_point *bottoms, size_t count,
                 uint32_t ink);
    void (*box)(sn_canvas *canvas, sn_point corner, sn_point opposite, uint32_t ink);
    /* A legend's sample of an ink or of a band, two characters wide. */
    void (*swatch)(sn_canvas *canvas, sn_point left, uint32_t ink, bool of_band);
    /* Clockwise from the top, in turns. NULL if the medium cannot show one. */
    void (*wedge)(sn_canvas *canvas, sn_point centre, double radius, double from, double to,
                  uint32_t ink);
    /* Level or upright. A tick starts on its axis. */
    void (*rule)(sn_canvas *canvas, sn_point from, sn_point to, sn_ruling rule);
    /* `at` is halfway up the line. The text is UTF-8 without control characters. */
    void (*text)(sn_canvas *canvas, sn_point at, sn_alignment alignment, sn_style style,
                 sn_bytes text);
    /* Appends the picture, and frees the canvas. */
    void (*finish)(sn_canvas *canvas, double height, sn_buffer *out);
} sn_medium;

/* Each medium's own canvas starts with this. */
struct sn_canvas {
    const sn_medium *medium;
    double width;
    bool coloured;
};

extern const sn_medium sn_svg_medium, sn_text_medium;

/* Replaces the contents of `escaped` with any text, as one line of at most `columns`. */
void sn_label_fit(sn_buffer *escaped, const char *text, double columns);
/* How wide any text comes out. */
double sn_canvas_measure(const sn_canvas *canvas, const char *text);
/* Writes any text, cut short if it is wider than `room`. */
void sn_canvas_write(sn_canvas *canvas, sn_point at, sn_alignment alignment, sn_style style,
                     const char *text, double room);

#endif
