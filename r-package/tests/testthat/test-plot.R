inked <- function(path) mean(png::readPNG(path)[, , 1:3] < 0.9)

test_that("a figure fills the device", {
  report <- sr_dataset_concordance(sr_example())
  path <- withr::local_tempfile(fileext = ".png")
  withr::with_png(path, width = 9, height = 4, units = "in", res = 200, {
    plot(report)
    picture <- grid::grid.get(grid::getNames()[1])$raster
  })
  expect_equal(dim(picture), c(800, 1800), tolerance = 0.01)
  expect_gt(inked(path), 0.05)
})

test_that("a figure in knitr has the chunk's size", {
  withr::local_dir(withr::local_tempdir())
  chunk <- c("```{r tau, fig.width = 6, fig.height = 5, dpi = 100}", "sr_plot(sr_example(), 'dataset_struggle')", "```")
  expect_match(knitr::knit(text = chunk, quiet = TRUE), "figure/tau-1.png", fixed = TRUE)
  expect_equal(dim(png::readPNG("figure/tau-1.png"))[1:2], c(500, 600))
  expect_gt(inked("figure/tau-1.png"), 0.05)
})

test_that("a figure is saved at the size asked for", {
  withr::local_dir(withr::local_tempdir())
  run <- sr_rank(sr_example())
  sr_plot(run, file = "ranking.png", width = 8, height = 5, dpi = 50)
  expect_equal(dim(png::readPNG("ranking.png"))[1:2], c(250, 400))
  sr_plot(run, "dataset_struggle", file = "struggle.pdf")
  expect_equal(readBin("struggle.pdf", "raw", 4), charToRaw("%PDF"))
  expect_error(sr_plot(run, file = "ranking.docx"), ".png, .svg or .pdf", class = "steadyrank_error")
  expect_error(sr_plot(run, "pie"), "`figure` takes one of", class = "steadyrank_error")
})

test_that("a figure's data go into ggplot2", {
  report <- sr_dataset_concordance(sr_example())
  data <- sr_plot_data(report, "dataset_struggle")
  expect_equal(sort(data$deviation), sort(report$deviations$deviation))
  plot <- ggplot2::ggplot(data, ggplot2::aes(dataset, method, fill = deviation)) + ggplot2::geom_tile()
  expect_equal(nrow(ggplot2::layer_data(plot)), 160)
})
