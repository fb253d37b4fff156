std = "luajit"
max_line_length = 120
include_files = { "RLBridge/**/*.lua", "tests/**/*.lua" }
globals = { "G", "love" }
read_globals = { "Card", "SMODS", "get_blind_amount" }
files["tests"].globals = { "Card", "SMODS", "get_blind_amount", "save_run", "remove_save" }
