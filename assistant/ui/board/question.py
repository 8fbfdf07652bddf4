"""The referee's question, with the crop of the piece concerned."""

from PySide6.QtCore import QRectF

from assistant.presentation.i18n import tr
from assistant.presentation.question_prompts import format_question
from assistant.referee.questions import Question
from assistant.ui.board.painter import Painter, convert_to_qimage, fit_image
from assistant.ui.theme import get_theme

TEXT_ONLY_HEIGHT = 230


def paint_question(painter: Painter, box: QRectF, question: Question, *, is_postponed: bool) -> QRectF:
    """Return the panel's box."""
    theme = get_theme()
    crop = None if is_postponed or question.crop is None else convert_to_qimage(question.crop)
    panel = box if crop else QRectF(box.x(), box.y(), box.width(), min(box.height(), TEXT_ONLY_HEIGHT))
    painter.draw_panel(panel, theme.raised_panel, 14, theme.border if is_postponed else theme.accent, 3)
    box = panel.adjusted(14, 8, -14, -14)
    title = tr("Waiting: Esc to answer") if is_postponed else tr("Question from the camera")
    painter.draw_text(QRectF(box.x(), box.y(), box.width(), 32), title, 20, theme.accent, is_bold=True)
    box.setTop(box.y() + 38)
    text_box = box.adjusted(0, 0, 0, -box.height() / 2 if crop else 0)
    box.setTop(painter.draw_paragraph(text_box, format_question(question), 24, is_bold=True, align_top=True) + 10)
    if crop:
        painter.drawImage(fit_image(crop, box), crop)
    return panel
