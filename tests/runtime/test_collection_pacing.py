from moonlet import Lua


def test_objects_that_wait_for_their_finalizers_do_not_put_off_the_next_collection():
    most_open = Lua().execute("""
        local open, most, Handle = 0, 0, {}
        function Handle.__gc() open = open - 1 end
        for _ = 1, 50000 do
          open = open + 1
          most = math.max(most, open)
          setmetatable({}, Handle)
        end
        return most
    """)
    assert most_open < 5000
