// Calls tools from a guest, through ws:tools.
const { createToolBindings } = require("workcell/modules/tools");
const { main, open, returned } = require("./guest.js");

const CALL_ID = /^ws-tools-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const PRELUDE = 'import * as tools from "ws:tools"; const message = (error) => error.message;';

function openWithTools(bindings, options, backendOptions) {
  return open({ ...backendOptions, modules: { "ws:tools": createToolBindings(bindings, options) } });
}

/** A module that returns this expression, which has `tools`, and `message` to pass to `catch`. */
const toolProgram = (expression) => main(`return ${expression};`, PRELUDE);

const withTools = (workspace, expression, options) => returned(workspace, toolProgram(expression), options);

module.exports = { CALL_ID, openWithTools, toolProgram, withTools };
