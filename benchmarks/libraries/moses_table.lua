-- Builds a league table from match results, in a functional style.
local M = require "moses"
local total = 0
for season = 1, 60 do
  local matches = M.map(M.range(1, 600), function(n)
    return { team = "team " .. n * season % 23, scored = (n * 7 + season) % 5, conceded = n * n % 4 }
  end)
  local by_team = M.groupBy(matches, function(game) return game.team end)
  local standings = M.map(M.sort(M.keys(by_team)), function(team)
    local games = by_team[team]
    local wins = M.select(games, function(game) return game.scored > game.conceded end)
    local goals = M.reduce(M.pluck(games, "scored"), M.op.add, 0)
    return { team = team, points = 3 * #wins, goals = goals, scores = M.unique(M.pluck(games, "scored")) }
  end)
  total = total + M.chain(standings):pluck("points"):sort():reverse():take(3):sum():value()
  total = total + #M.flatten(M.pluck(standings, "scores"))
end
print(total)
