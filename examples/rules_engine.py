"""Discount rules that customers write in Lua. One that fails or never ends is skipped, and harms nothing."""

from moonlet import LimitExceeded, Limits, Lua, LuaError

RULES = {
    "bulk.lua": """
        local order = ...
        local items = 0
        for _, line in ipairs(order.lines) do items = items + line.quantity end
        if items >= 10 then return {percent = 5, reason = items .. " items"} end
    """,
    "loyalty.lua": """
        local order = ...
        local years = years_as_customer(order.customer)
        return {percent = math.min(years, 10), reason = years .. " years with us"}
    """,
    "typo.lua": "return (...).totl * 0.1",
    "endless.lua": "while true do pcall(string.rep, 'x', 100) end",
}

YEARS_AS_CUSTOMER = {"Ada": 3}


def load_rule(name, source):
    """Each rule has a state of its own, so that it cannot change what another one sees."""
    lua = Lua(limits=Limits(steps=100_000, seconds=5, memory=4 << 20))
    lua.globals["years_as_customer"] = lambda customer: YEARS_AS_CUSTOMER.get(customer, 0)
    return lua.load(source, name=name)


def main():
    rules = {name: load_rule(name, source) for name, source in RULES.items()}
    order = {"customer": "Ada", "total": 120, "lines": [{"quantity": 4}, {"quantity": 8}]}
    for name, rule in rules.items():
        try:
            discount = rule(order)
            if discount is not None:
                print("{name}: {percent}% off for {reason}".format(name=name, **discount.to_python()))
        except LimitExceeded as error:
            print(f"{name}: stopped by the limit on {error.limit}")
        except LuaError as error:
            print(f"{name}: failed with {error}")


if __name__ == "__main__":
    main()
