import contextvars
import types
import unittest
import weakref


class Thing(list):
    __hash__ = object.__hash__


class WeakReferenceTest(unittest.TestCase):
    def test_plain_references_are_shared(self):
        thing = Thing()
        with_callback, proxy, plain = weakref.ref(thing, id), weakref.proxy(thing), weakref.ref(thing)
        self.assertIs(weakref.ref(thing), plain)
        self.assertEqual([id(each) for each in weakref.getweakrefs(thing)], [id(plain), id(proxy), id(with_callback)])

    def test_callbacks_run_newest_first_and_see_all_dead(self):
        thing, calls = Thing(), []
        links = [weakref.ref(thing, lambda _, n=n: calls.append((n, links[0]()))) for n in range(3)]
        del thing
        self.assertEqual(calls, [(2, None), (1, None), (0, None)])

    def test_hash_outlives_the_referent(self):
        thing = Thing()
        hashed, unhashed = weakref.ref(thing), weakref.ref(thing, id)
        expected = hash(hashed)
        del thing
        self.assertEqual(hash(hashed), expected)
        self.assertRaises(TypeError, hash, unhashed)

    def test_proxy(self):
        thing = Thing([1])
        proxy = weakref.proxy(thing)
        proxy.append(2)
        self.assertEqual((proxy + [3], len(proxy), 2 in proxy, list(reversed(proxy))), ([1, 2, 3], 2, True, [2, 1]))
        del thing
        self.assertRaises(ReferenceError, len, proxy)


class ModuleTest(unittest.TestCase):
    def test_hooks_and_messages(self):
        module = types.ModuleType("demo")
        self.assertRaisesRegex(AttributeError, "^module 'demo' has no attribute 'x'$", getattr, module, "x")
        module.__spec__ = types.SimpleNamespace(_initializing=True)
        self.assertRaisesRegex(AttributeError, "partially initialized module 'demo'", getattr, module, "x")
        module.__getattr__, module.__dir__ = str.upper, lambda: "ba"
        self.assertEqual((module.x, dir(module)), ("X", ["a", "b"]))


class ContextTest(unittest.TestCase):
    def test_copies_and_views_do_not_see_later_writes(self):
        variable, context = contextvars.ContextVar("variable", default=0), contextvars.Context()
        context.run(variable.set, 1)
        copy, values = context.copy(), context.values()
        context.run(variable.set, 2)
        self.assertEqual((copy[variable], list(values), context[variable], variable.get()), (1, [1], 2, 0))

    def test_token_works_once_and_in_its_own_context(self):
        variable, context = contextvars.ContextVar("variable"), contextvars.Context()
        token = context.run(variable.set, 1)
        self.assertIs(token.old_value, contextvars.Token.MISSING)
        self.assertRaises(ValueError, variable.reset, token)
        context.run(variable.reset, token)
        self.assertRaises(RuntimeError, context.run, variable.reset, token)
        self.assertRaises(LookupError, context.run, variable.get)

    def test_context_cannot_be_entered_twice(self):
        context = contextvars.Context()
        self.assertRaisesRegex(RuntimeError, "already entered", context.run, context.run, int)
