import { types } from "../../shared/types.js";

export default types;
