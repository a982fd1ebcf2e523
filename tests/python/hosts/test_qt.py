"""On Qt's context, which under X11 is GLX's."""

import glownet
import numpy as np
from PySide6.QtGui import QGuiApplication, QImage, QOffscreenSurface, QOpenGLContext
from PySide6.QtOpenGL import QOpenGLFramebufferObject, QOpenGLTexture
from support import WAVE, photo, styled


def test_a_texture_is_styled_into_a_framebuffer():
    _application, surface, context = QGuiApplication([]), QOffscreenSurface(), QOpenGLContext()
    surface.create()
    assert context.create() and context.makeCurrent(surface)
    pixels = photo()
    texture = QOpenGLTexture(QImage(pixels.data, 24, 16, QImage.Format.Format_RGB888))
    framebuffer = QOpenGLFramebufferObject(24, 16)
    # glownet's own context, which is EGL's, must leave Qt's current.
    np.testing.assert_allclose(glownet.Processor(WAVE, encoding="bytes").apply(pixels), styled(pixels), atol=1)

    with glownet.Device.current() as device:
        source = glownet.Source(glownet.Texture(texture.textureId(), 24, 16), encoding="bytes")
        glownet.Network(WAVE, device=device).render(
            source, glownet.Framebuffer(framebuffer.handle(), 24, 16, flipped=True)
        )
    drawn = framebuffer.toImage().convertToFormat(QImage.Format.Format_RGB888)
    np.testing.assert_allclose(np.reshape(drawn.constBits(), (16, 24, 3)), styled(pixels), atol=1)
    texture.destroy()
