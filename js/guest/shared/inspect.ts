import library from "./inspect-library.js";

export const { format, formatWithOptions, getStringWidth, inspect, stripVTControlCharacters } = library;
