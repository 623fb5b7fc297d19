"""Child processes that start clean, and never outlive their parent.

`multiprocessing` does not serve here: its children copy the parent's `sys.path`, which importing
bpy changes; they need a `__main__` guard in the user's script; and they survive `kill -9`.
"""
