import { classes } from "../../web/streams.js";
import { TextDecoderStream, TextEncoderStream } from "../../web/text-streams.js";

export default { ...classes, TextEncoderStream, TextDecoderStream };
