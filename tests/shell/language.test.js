const { likeBash } = require("../support/shell.js");

likeBash(["yes | head -3", "yes a b | head -2; echo made > file"]);
