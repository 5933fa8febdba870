// Filters on volumes that are already on the GPU. A case's name holds all that cupy_peer.py needs
// to repeat it: FAMILY/FILTER:PARAMETERS/SIZE/TYPE.

#include <cmath>
#include <string>
#include <vector>

#include "cases.h"
#include "gpu.h"
#include "volfilt/recipes.h"

namespace volfilt::bench {
namespace {

Filter dense(std::int64_t size) {
  return {"dense:" + std::to_string(size),
          {Convolve{random_kernel(size), Boundary::Clamp, Convolve::Method::Direct}},
          size * size * size};
}

Filter by_fft(std::int64_t size) {
  return {"fft:" + std::to_string(size),
          {Convolve{random_kernel(size), Boundary::Clamp, Convolve::Method::Fft}}};
}

/// By whichever method volfilt chooses.
Filter by_choice(std::int64_t size) {
  return {"auto:" + std::to_string(size), {Convolve{random_kernel(size)}}};
}

Filter gaussian(const std::string& name, int sigma, recipes::Gaussian::Method method) {
  const recipes::Length width = recipes::voxels(sigma);
  return {name + ":" + std::to_string(sigma),
          recipes::Gaussian{{width, width, width}, method}.make({1, 1, 1}).pipeline};
}

Filter discrete(int sigma) {
  return gaussian("discrete", sigma, recipes::Gaussian::Method::Discrete);
}

Filter recursive(int sigma) {
  return gaussian("recursive", sigma, recipes::Gaussian::Method::Recursive);
}

constexpr Index3 kRagged{509, 511, 513};
constexpr Index3 kHead{181, 217, 181};
constexpr Index3 kChest{512, 512, 300};

/// A recipe at a spacing of 1 mm.
template <class Recipe>
Filter step(const std::string& name, const Recipe& recipe, Index3 size = kCube) {
  return {name, recipe.make({size}).pipeline};
}

recipes::Radius all(double voxels) {
  return {recipes::voxels(voxels), recipes::voxels(voxels), recipes::voxels(voxels)};
}

/// By a smooth field of up to 4 voxels. It moves the bytes of two and a half copies.
Filter warp() {
  const Box box{{}, {kCube.x, kCube.y, 3 * kCube.z}};
  std::vector<float> vectors(box.voxels());
  for (std::int64_t row = 0; row < box.size.y * box.size.z; ++row) {
    const std::int64_t diagonal = row % kCube.y + row / kCube.y;
    const float across = 2 * std::sin(0.02F * static_cast<float>(diagonal));
    for (std::int64_t x = 0; x < kCube.x; ++x) {
      vectors[row * kCube.x + x] = across + 2 - 4 * static_cast<float>(x) / kCube.x;
    }
  }
  const auto memory = copy_to_device(view_of(vectors.data(), box.size));
  return {"", {Warp{{{View::packed(memory.get(), VoxelType::Float32, box), memory}}}}};
}

enum class Rows { Aligned, Packed };
constexpr std::int64_t kRowAlignment = 16;

struct Case {
  Filter filter;
  Index3 size = kCube;
  VoxelType type = VoxelType::Float32;
  Rows rows = Rows::Aligned;
};

std::vector<Case> device_cases() {
  return {
      {separable(1)},
      {separable(2)},
      {separable(3)},
      {separable(4)},
      {separable(8)},
      {separable(16)},
      {separable(32)},
      {separable(5, 5, 5)},
      {separable(5, 5, 2)},
      {dense(3)},
      {dense(5)},
      {dense(7)},
      {dense(9)},
      {dense(11)},
      {by_fft(11)},
      {by_fft(31)},
      {recursive(2)},
      {recursive(64)},
      {discrete(100)},
      {step("median:1", recipes::Median{all(1)})},
      {step("median:2", recipes::Median{all(2)})},
      {step("mean:2", recipes::Mean{all(2)})},
      {step("gradient-magnitude:0", recipes::Derivative{})},
      {step("gradient-magnitude:1", recipes::Derivative{{}, all(1)})},
      {step("laplacian:0", recipes::Derivative{recipes::Derivative::Measure::Laplacian})},
      {step("laplacian:1", recipes::Derivative{recipes::Derivative::Measure::Laplacian, all(1)})},
      {step("unsharp:2", recipes::Unsharp{all(2)})},
      {step("dilate:2", recipes::Morphology{{}, all(2)})},
      {step("dilate-ball:2", recipes::Morphology{{}, all(2), Morphology::Shape::Ball})},
      {step("vesselness:2", recipes::Vesselness{{2}})},
      {step("diffusion:4", recipes::Diffusion{4})},
      {step("bilateral:1", recipes::Bilateral{all(1)}, kHead), kHead},
      {step("deconvolve:7", recipes::Deconvolution{random_kernel(7), 10, true}, kHead), kHead},
      {separable(4), kRagged},
      {separable(8), kRagged},
      {separable(4), kRagged, VoxelType::Float32, Rows::Packed},
      {separable(8), kRagged, VoxelType::Float32, Rows::Packed},
      {separable(4), kHead},
      {separable(8), kHead},
      {separable(4), kHead, VoxelType::Float32, Rows::Packed},
      {separable(8), kHead, VoxelType::Float32, Rows::Packed},
      {separable(4), kChest},
      {separable(8), kChest},
      {separable(4), kCube, VoxelType::Float64},
      {dense(3), kCube, VoxelType::Float64},
  };
}

std::vector<Case> sweep_cases() {
  std::vector<Case> cases;
  for (int radius = 1; radius <= 40; ++radius) cases.push_back({separable(radius)});
  for (int size = 3; size <= 15; ++size) cases.push_back({dense(size)});
  for (int size = 3; size <= 15; ++size) cases.push_back({by_choice(size)});
  return cases;
}

Figures measure(const Case& what) {
  const Index3 size = what.size;
  const std::int64_t step = what.rows == Rows::Aligned ? kRowAlignment / size_of(what.type) : 1;
  const std::int64_t pitch = (size.x + step - 1) / step * step;
  const std::int64_t bytes = pitch * size.y * size.z * size_of(what.type);
  const auto input_memory = allocate_device(bytes);
  const auto output_memory = allocate_device(bytes);
  const View input{input_memory.get(), what.type, {{}, size}, pitch, pitch * size.y};
  const View output{output_memory.get(), what.type, {{}, size}, pitch, pitch * size.y};
  fill_with_noise(input);

  Figures figures{size.product()};
  figures.arithmetic = static_cast<double>(figures.voxels * what.filter.fmas_per_voxel) /
                       fma_rate(arithmetic_type(what.type, what.type));
  figures.copy = time_device_copy(output.data, input.data, input.bytes());
  figures.time = time_on_gpu(
      [&](CUstream_st* stream) { run_on_stream(what.filter.pipeline, input, output, stream); });
  return figures;
}

void add_family(const std::string& family, const std::vector<Case>& cases) {
  for (const Case& what : cases) {
    add_case(family + "/" + what.filter.name + "/" + to_string(what.size) + "/" +
                 std::string(to_string(what.type)) + (what.rows == Rows::Packed ? "/packed" : ""),
             [what] { return measure(what); });
  }
}

}  // namespace

void add_device_cases(bool with_sweeps) {
  add_family("device", device_cases());
  // Its field takes memory, so it is made only when the case runs.
  add_case("device/warp:4/" + to_string(kCube) + "/float32", [] { return measure({warp()}); });
  if (with_sweeps) add_family("sweep", sweep_cases());
}

}  // namespace volfilt::bench
