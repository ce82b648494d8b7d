import { SecureAgent } from "./http/agent.js";
import { clientOf } from "./http/client.js";

export default clientOf("https", SecureAgent);
