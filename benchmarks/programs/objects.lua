local Account = {}
Account.__index = Account
function Account:deposit(amount) self.balance = self.balance + amount end
function Account:withdraw(amount)
  if amount > self:available() then return false end
  self.balance = self.balance - amount
  return true
end
function Account:available() return self.balance end

local Credit = setmetatable({}, Account)
Credit.__index = Credit
function Credit:available() return self.balance + self.limit end

local accounts, refused = {}, 0
for i = 1, 100 do accounts[i] = setmetatable({ balance = i, limit = 50 }, i % 3 == 0 and Credit or Account) end
for round = 1, 15000 do
  for i = 1, #accounts do
    if accounts[i]:withdraw(round % 90) then accounts[i % 100 + 1]:deposit(round % 90) else refused = refused + 1 end
  end
end
print(refused)
