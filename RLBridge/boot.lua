-- Lovely appends this file to the game's main.lua. Steamodded runs it again, which is harmless.
require("rlbridge.main").boot()
