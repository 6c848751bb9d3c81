filters: [_unlisted.lua]
