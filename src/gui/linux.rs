//! The choice between X11 and Wayland.

use eframe::EventLoopBuilderHook;
use winit::platform::x11::EventLoopBuilderExtX11;

/// X11 wherever it answers, which on a Wayland desktop is through Xwayland. As a Wayland window, winit reports no
/// dropped files, and GNOME lets no picture through the clipboard.
pub fn prefer_x11() -> Option<EventLoopBuilderHook> {
    // winit can be started only once, so it cannot be the one to try.
    x11rb::connect(None).ok()?;
    Some(Box::new(|builder| _ = builder.with_x11()))
}
