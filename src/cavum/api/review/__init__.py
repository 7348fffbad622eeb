"""A scan held open while a person corrects its result.

    review = SinusReview("export/")
    reviewed = review.apply(Edits(strokes=(Stroke(0, ((24, -10, 5),), radius_mm=3),), scores={"frontal_left": 1}))
    review.write(reviewed, "out/")

`SinusReview` is in `sinus`, `AppendixReview` in `appendix`, `Edits` in `edits`, and `export_dataset` in `dataset`.
"""
