// Reads a volume, blurs it, convolves it with a kernel, and writes the result. It is an ordinary
// ITK program but for two includes and two namespaces.

#include <itkImageFileReader.h>
#include <itkImageFileWriter.h>
#include <volfilt/itk/ConvolutionImageFilter.h>
#include <volfilt/itk/DiscreteGaussianImageFilter.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "usage: itk_pipeline INPUT KERNEL OUTPUT\n";
    return 2;
  }
  using Image = itk::Image<float, 3>;

  auto scan = itk::ImageFileReader<Image>::New();
  scan->SetFileName(argv[1]);
  auto kernel = itk::ImageFileReader<Image>::New();
  kernel->SetFileName(argv[2]);

  auto blur = volfilt::DiscreteGaussianImageFilter<Image, Image>::New();
  blur->SetInput(scan->GetOutput());
  blur->SetSigma(2.0);

  auto convolve = volfilt::ConvolutionImageFilter<Image>::New();
  convolve->SetInput(blur->GetOutput());
  convolve->SetKernelImage(kernel->GetOutput());

  auto writer = itk::ImageFileWriter<Image>::New();
  writer->SetInput(convolve->GetOutput());
  writer->SetFileName(argv[3]);
  writer->Update();

  std::cout << "blur: " << to_string(blur->GetExecution()) << '\n'
            << "convolution: " << to_string(convolve->GetExecution()) << '\n';
  return 0;
} catch (const itk::ExceptionObject& error) {
  std::cerr << "itk_pipeline: " << error.GetDescription() << '\n';
  return 1;
}
