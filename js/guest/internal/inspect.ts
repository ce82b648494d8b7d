import library from "../vendor/inspect.js";

export const { format, formatWithOptions, getStringWidth, inspect, stripVTControlCharacters } = library;
