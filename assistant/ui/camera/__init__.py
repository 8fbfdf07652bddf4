"""Camera control, setup, set teaching and the demo. OpenCV is imported only when one of them runs."""
