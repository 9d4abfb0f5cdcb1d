//! Makes Cmd+Q ask about unsaved work. winit's Quit item sends `terminate:`, which ends the program
//! with no close request, so it is pointed at `performClose:`, as the window's red button is.

use std::ffi::{CStr, c_char, c_void};

type Object = *mut c_void;
type Selector = *const c_void;

#[link(name = "objc")]
unsafe extern "C" {
    fn objc_getClass(name: *const c_char) -> Object;
    fn sel_registerName(name: *const c_char) -> Selector;
    fn objc_msgSend();
}

/// # Safety
/// `receiver` is null or has a method of this name, which takes at most this one word and returns at most one.
unsafe fn send(receiver: Object, method: &CStr, argument: usize) -> Object {
    type Method = unsafe extern "C" fn(Object, Selector, usize) -> Object;
    // SAFETY: `objc_msgSend` is meant to be called through the method's own signature.
    unsafe {
        let call = std::mem::transmute::<unsafe extern "C" fn(), Method>(objc_msgSend);
        call(receiver, sel_registerName(method.as_ptr()), argument)
    }
}

/// To be called on the main thread, once winit has made its menu.
pub fn quit_by_closing() {
    // SAFETY: these are AppKit's documented methods, and a message to null gives null.
    unsafe {
        let application = send(objc_getClass(c"NSApplication".as_ptr()), c"sharedApplication", 0);
        let menus = send(send(application, c"mainMenu", 0), c"itemArray", 0);
        let items = send(send(send(menus, c"firstObject", 0), c"submenu", 0), c"itemArray", 0);
        let quit = send(items, c"lastObject", 0);
        if send(quit, c"action", 0).cast_const() == sel_registerName(c"terminate:".as_ptr()) {
            send(quit, c"setAction:", sel_registerName(c"performClose:".as_ptr()) as usize);
        }
    }
}
