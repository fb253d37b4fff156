std = "luajit"
max_line_length = 120
include_files = { "RLBridge/**/*.lua", "tests/**/*.lua" }
globals = { "G", "love" }
read_globals = { "SMODS" }
files["tests"].globals = { "SMODS" }
