import { types } from "../../internal/types.js";

export default types;
