import asyncio
import contextvars
import gc
import os
import unittest


class AsyncioTest(unittest.IsolatedAsyncioTestCase):
    async def test_callbacks_run_in_order_unless_removed(self):
        future, calls = asyncio.Future(), []
        callbacks = [lambda _, n=n: calls.append(n) for n in range(4)]
        for callback in callbacks * 2:
            future.add_done_callback(callback)
        self.assertEqual(future.remove_done_callback(callbacks[0]), 2)
        future.set_result("done")
        await asyncio.sleep(0)
        self.assertEqual((calls, await future), ([1, 2, 3] * 2, "done"))
        self.assertRaises(asyncio.InvalidStateError, future.set_result, 1)

    async def test_the_coroutine_of_a_task_is_not_writable(self):
        task = asyncio.current_task()
        self.assertIs(task._coro, task.get_coro())
        self.assertRaisesRegex(AttributeError, "'_coro' .* is not writable", setattr, task, "_coro", None)

    async def test_cancellation_reaches_the_awaited_future(self):
        future = asyncio.Future()
        task = asyncio.create_task(asyncio.wait_for(future, None))
        await asyncio.sleep(0)
        task.cancel("why")
        with self.assertRaisesRegex(asyncio.CancelledError, "why"):
            await task
        self.assertEqual((future.cancelled(), task.cancelling(), task in asyncio.all_tasks()), (True, 1, False))

    async def test_eager_task_runs_at_once_in_its_own_context(self):
        variable = contextvars.ContextVar("variable", default="outer")

        async def work():
            variable.set("inner")
            return asyncio.current_task()

        outer = asyncio.current_task()
        task = asyncio.create_task(work(), eager_start=True)
        self.assertEqual((task.result() is task, variable.get(), asyncio.current_task()), (True, "outer", outer))
        self.assertRegex(task.get_name(), r"^Task-\d+$")

    async def test_bad_yield_is_thrown_back(self):
        class Bad:
            def __await__(self):
                yield 42

        with self.assertRaisesRegex(RuntimeError, "^Task got bad yield: 42$"):
            await Bad()

    async def test_a_child_forked_from_a_task_can_run_its_own(self):
        if not (child := os.fork()):
            status = 1
            try:
                status = asyncio.run(asyncio.sleep(0, 7))
            finally:
                os._exit(status)
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 7)

    async def test_unseen_exception_is_reported(self):
        reports = []
        asyncio.get_running_loop().set_exception_handler(lambda loop, details: reports.append(details["message"]))
        asyncio.Future().set_exception(KeyError)
        gc.collect()
        self.assertEqual(reports, ["Future exception was never retrieved"])
