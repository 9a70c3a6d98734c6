-- Integrates a damped pendulum.
local angle, speed, step = 1.0, 0.0, 1e-5
for _ = 1, 6000000 do
  local restoring = angle - angle * angle * angle / 6.0
  speed = speed - (9.81 * restoring + 0.01 * speed) * step
  angle = angle + speed * step
end
print(("%.6f"):format(angle))
