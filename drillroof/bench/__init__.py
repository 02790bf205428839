"""Measures devices and runs kernels on them.

`measure` finds a device's roof, with `ceilings`. `workbench` places kernels: `gate` checks and
times one, `scoring` puts it under the roof, and `advice` says what to try next. With no device,
`inspecting` and `counting` run a kernel lane by lane, and `estimating` scales its counts to a timed
size. `exercising` marks coding exercises. All run kernels through `child`, in `worker`'s process.
"""
