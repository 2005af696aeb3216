const CORNER = {{ art.CORNER }}, HOLE_RADIUS = {{ art.HOLE_RADIUS }}, PEG_RADIUS = {{ art.PEG_RADIUS }};
{% include "board.js" %}
{% include "cards.js" %}
export { $, Board, SUITS, cardFace, html, rank, tag };
