// Transform files: each class against ITK, files as people save them, and what is refused.

#include <cmath>
#include <cstring>
#include <random>

#ifdef VOLFILT_ITK_TRANSFORMS
#include <itkCompositeTransform.h>
#include <itkMatlabTransformIOFactory.h>
#include <itkMatrixOffsetTransformBase.h>
#include <itkTransformFactory.h>
#include <itkTransformFileReader.h>
#include <itkTransformFileWriter.h>
#include <itkTxtTransformIOFactory.h>
#endif

#include "io/files.h"
#include "io/transform/transform_file.h"

namespace volfilt::test {
namespace {

const std::string kTitle = "#Insight Transform File V1.0\n";

std::string entry(const std::string& type, const std::string& values, const std::string& fixed) {
  return "#Transform\nTransform: " + type + "\nParameters: " + values +
         "\nFixedParameters: " + fixed + "\n";
}

const std::string kComposite = kTitle + "Transform: CompositeTransform_double_3_3\n";
const std::string kShift = entry("TranslationTransform_double_3_3", "1 2 3", "");
const std::string kAffine =
    entry("AffineTransform_double_3_3", "0 -3 0 2 0 0 0 0 -4 2.5 20 15", "1.5 2 3");
const Numbers kAffineValues = {0, -3, 0, 2, 0, 0, 0, 0, -4, 2.5, 20, 15};
const Numbers kAffineRows = {0, -3, 0, 10, 2, 0, 0, 19, 0, 0, -4, 30};

template <class T>
std::string bytes_of(T value, bool big_endian) {
  std::string bytes(sizeof(T), '\0');
  std::memcpy(bytes.data(), &value, sizeof(T));
  return big_endian ? std::string(bytes.rbegin(), bytes.rend()) : bytes;
}

/// A column in MATLAB's format 4.
template <class T = double>
std::string variable(const std::string& name, const Numbers& values, bool big_endian = false) {
  const std::size_t type = (big_endian ? 1000 : 0) + (sizeof(T) == 4 ? 10 : 0);
  std::string bytes;
  for (const auto word : std::vector<std::size_t>{type, values.size(), 1, 0, name.size() + 1}) {
    bytes += bytes_of(static_cast<std::int32_t>(word), big_endian);
  }
  bytes += name + '\0';
  for (const double value : values) bytes += bytes_of(static_cast<T>(value), big_endian);
  return bytes;
}

const std::string kMatValues = variable("AffineTransform_double_3_3", kAffineValues);
const std::string kMatFixed = variable("fixed", {1.5, 2, 3});

class TransformFiles : public Files {
 protected:
  Transforms read(const std::string& bytes) {
    return io::read_transforms(folder.write("a.mat", bytes));
  }

  void expect_affine(const std::string& bytes, const Numbers& rows = kAffineRows) {
    SCOPED_TRACE(::testing::PrintToString(bytes));
    const Transforms transforms = read(bytes);
    ASSERT_EQ(transforms.size(), 1U);
    const auto& affine = std::get<AffineTransform>(transforms[0]);
    EXPECT_THAT(rows_of(affine.map), Pointwise(DoubleNear(1e-12), rows));
    EXPECT_EQ(affine.space, AffineTransform::Space::Lps);
    EXPECT_EQ(affine.name, folder.path("a.mat"));
  }

  void expect_refusal(const std::string& bytes, const std::string& cause) {
    SCOPED_TRACE(::testing::PrintToString(bytes));
    expect_error([&] { read(bytes); }, "a.mat", cause);
  }
};

TEST_F(TransformFiles, AreToldFromVolumesByName) {
  for (const char* name : {"a.tfm", "a.TXT", "a.Mat", "a.h5", "a.hdf5", "a.xfm", "a.nii.lta"}) {
    EXPECT_TRUE(io::names_a_transform_file(name)) << name;
  }
  for (const char* name : {"a.nii.gz", "a.mat.mha", "a.tfm/b", "mat", ""}) {
    EXPECT_FALSE(io::names_a_transform_file(name)) << name;
  }
}

TEST_F(TransformFiles, TextAsPeopleSaveIt) {
  const std::string clean = kTitle + kAffine;
  for (const std::string& bytes :
       {clean, kAffine, "\xef\xbb\xbf" + clean, clean.substr(0, clean.size() - 1),
        replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"),
        replaced(clean, "\n", " \t\n\n  "), replaced(clean, "\n", " # a: 1,5\n# b\n"),
        replaced(clean, ": ", ":"), replaced(clean, ": ", " :\t"),
        replaced(clean, "2.5", "+25E-001")}) {
    expect_affine(bytes);
  }
}

TEST_F(TransformFiles, MatlabInEachPrecisionAndOrder) {
  for (const bool big : {false, true}) {
    const std::string single = variable<float>("AffineTransform_float_3_3", kAffineValues, big);
    const std::string fixed = variable("fixed", {1.5, 2, 3}, big);
    expect_affine(variable("AffineTransform_double_3_3", kAffineValues, big) + fixed);
    expect_affine(single + variable<float>("fixed", {1.5, 2, 3}, big));
    expect_affine(single + fixed);
    expect_affine(fixed + single);
  }
}

TEST_F(TransformFiles, AnOlderEulerHasOnlyItsCentre) {
  const auto euler = [](const char* fixed) {
    return entry("Euler3DTransform_double_3_3", "0.1 0.2 0.3 4 5 6", fixed);
  };
  expect_affine(euler("7 8 9"), rows_of(std::get<AffineTransform>(read(euler("7 8 9 0"))[0]).map));
}

TEST_F(TransformFiles, AHalfTurnSurvivesRounding) {
  expect_affine(entry("VersorTransform_double_3_3", "0 0 1.000001", "0 0 0"),
                {-1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 0});
}

TEST_F(TransformFiles, AFieldOwnsItsVectorsAndLiesInRas) {
  const Transforms transforms = read(kComposite + kShift +
                                     entry("DisplacementFieldTransform_float_3_3", "1 2 3 4 -6 5",
                                           "1 2 1  10 20 30  2 3 4  0 -1 0 1 0 0 0 0 1"));
  ASSERT_EQ(transforms.size(), 2U);
  const auto& field = std::get<FieldImage>(transforms[0]);
  EXPECT_EQ(to_string(field.vectors.size()), "1x2x1");
  EXPECT_EQ(field.vectors.layout, VectorField::Layout::Interleaved);
  const double* values = field.vectors.samples.view.at<double>({});
  EXPECT_THAT(Numbers(values, values + 6), ElementsAre(1, 2, 3, 4, -6, 5));
  EXPECT_THAT(rows_of(*field.place.to_space),
              ElementsAre(0, 3, 0, -10, -2, 0, 0, -20, 0, 0, 4, 30));
  EXPECT_EQ(field.place.name, folder.path("a.mat"));
  EXPECT_FALSE(field.ras_vectors);
  EXPECT_EQ(field.longest, 6);
}

TEST_F(TransformFiles, OtherFormatsAreNamed) {
  expect_refusal("\x89HDF\r\n\x1a\n", "CompositeTransformUtil --disassemble");
  expect_refusal("MATLAB 5.0 MAT-file", "format 5 or later");
  expect_refusal("MNI Transform File\nTransform_Type = Linear;\nLinear_Transform =\n", "MNI");
  expect_refusal("# transform file a.lta\ntype = 1\nnxforms = 1\n", "FreeSurfer");
  expect_refusal("(Transform \"EulerTransform\")\n", "elastix");
  expect_refusal("1  0  0  0  \n0  1  0  0  \n0  0  1  0  \n0  0  0  1  \n", "FLIRT");
  expect_refusal("# saved\n-0.5,0,0\n", "bare matrix");
  expect_refusal("\xff\xfe#\0I\0"s, "UTF-16");
  expect_refusal("\x1f\x8b\x08", "gunzip");
  expect_refusal("hello", "not an ITK transform");
  expect_refusal("", "empty");
  expect_error([&] { io::read_transforms(folder.path("b.tfm")); }, "b.tfm", "cannot be opened");
}

TEST_F(TransformFiles, BadTextIsRefused) {
  const auto changed = [](const char* from, const std::string& to) {
    return replaced(kTitle + kAffine, from, to);
  };
  expect_refusal(changed("2.5", "2,5"), "line 4: '2,5' has a comma");
  expect_refusal(replaced(changed("2.5", "2x"), "\n", "\r\n"), "line 4: '2x' is not a number");
  expect_refusal(changed("2.5", "-nan"), "not a finite number");
  expect_refusal(changed("1.5", "inf"), "line 5: 'inf' is not a finite number");
  expect_refusal(changed("-3", "1e308"), "too large");
  expect_refusal(changed("2.5", std::string(500, '1')), "too long");
  expect_refusal(changed(" 20", ""), "needs 12 Parameters, and has 11");
  expect_refusal(changed("1.5", "1.5 0"), "needs 3 FixedParameters, and has 4");
  expect_refusal(changed(" 20", "\n20"), "line 5: it starts with '20'");
  expect_refusal(changed("Fixed", ""), "line 5: these Parameters belong to no transform");
  expect_refusal(changed("_3_3", "_4_4"), "in 2D or 3D");
  expect_refusal(changed("Affine", "Euler2D"), "not supported");
  expect_refusal(changed("Affine", "BSpline"), "convert it to a displacement field");
  expect_refusal(entry("VersorTransform_double_3_3", "0 0 90", "0 0 0"), "at most 1");
  expect_refusal(kTitle, "no transform");
}

TEST_F(TransformFiles, BadCompositesAreRefused) {
  expect_refusal(kTitle + kAffine + kShift, "2 transforms, and no CompositeTransform");
  expect_refusal(kComposite, "no parts");
  expect_refusal(kComposite + kShift + kComposite + kShift, "inside another");
  expect_refusal(kComposite + entry("IdentityTransform_double_2_2", "", ""), "mixes 2D and 3D");
  expect_refusal(kComposite + "ComponentTransformFile: b.tfm\n", "give the files that it names");
}

TEST_F(TransformFiles, BadFieldsAreRefused) {
  const auto field = [](const char* fixed) {
    return entry("DisplacementFieldTransform_double_2_2", "1 2", fixed);
  };
  expect_refusal(field("1 1 0 0 1 1"), "needs 10 FixedParameters");
  expect_refusal(field("1e5 1e5 0 0 1 1 1 0 0 1"), "needs 20000000000 Parameters, and has 2");
  for (const char* fixed : {"-1 -1 0 0 1 1 1 0 0 1", "0.5 2 0 0 1 1 1 0 0 1", "1 1 0 0 1 0 1 0 0 1",
                            "1 1 0 0 1 1 1 1 1 1"}) {
    expect_refusal(field(fixed), "no valid size, spacing and direction");
  }
}

TEST_F(TransformFiles, BadMatlabIsRefused) {
  const std::string whole = kMatValues + kMatFixed;
  for (std::size_t size = 1; size < whole.size(); ++size) {
    expect_refusal(whole.substr(0, size), "truncated");
  }
  const auto with_word = [&](std::size_t index, std::int32_t word) {
    return std::string(whole).replace(4 * index, 4, bytes_of(word, false));
  };
  expect_refusal(with_word(1, 0x7fffffff), "the header calls for 17179869176 bytes");
  expect_refusal(with_word(2, 4), "is a matrix");
  expect_refusal(kMatValues + std::string(40, 'x'), "damaged header");
  expect_refusal(kMatValues + kMatValues, "one named 'fixed'");
  expect_refusal(kMatValues + variable("fixed", {0, NAN, 0}), "NaN or infinity");
}

#ifdef VOLFILT_ITK_TRANSFORMS

/// Where the transforms take a point in LPS. One that meets a field must lie on a voxel of it.
PerAxis moved(const Transforms& transforms, PerAxis point) {
  for (const Transform& transform : transforms) {
    if (const auto* affine = std::get_if<AffineTransform>(&transform)) {
      point = affine->map(point);
      continue;
    }
    const auto& field = std::get<FieldImage>(transform);
    const auto [x, y, z] = field.place.to_space->inverse()(io::swap_ras_lps(point));
    const int n = field.vectors.components;
    const Index3 index = {n * std::lround(x), std::lround(y), std::lround(z)};
    for (int i = 0; i < n; ++i) point[i] += field.vectors.samples.view.at<double>(index)[i];
  }
  return point;
}

class TransformsFromItk : public Files {
 protected:
  static void SetUpTestSuite() {
    itk::TxtTransformIOFactory::RegisterOneFactory();
    itk::MatlabTransformIOFactory::RegisterOneFactory();
    // ANTs writes this class, which ITK does not register.
    itk::TransformFactory<itk::MatrixOffsetTransformBase<double, 2, 2>>::RegisterTransform();
    itk::TransformFactory<itk::MatrixOffsetTransformBase<double, 3, 3>>::RegisterTransform();
  }

  double uniform(double most) { return std::uniform_real_distribution(-most, most)(random); }

  /// ITK's reader makes a class from its name, which spares compiling each.
  template <class T, unsigned N>
  typename itk::Transform<T, N, N>::Pointer make(const std::string& name) {
    const std::string type = name + (sizeof(T) == 4 ? "_float" : "_double");
    const auto reader = itk::TransformFileReaderTemplate<T>::New();
    reader->SetFileName(
        folder.write("new.tfm", "Transform: " + type + (N == 2 ? "_2_2\n" : "_3_3\n")));
    reader->Update();
    return dynamic_cast<itk::Transform<T, N, N>*>(reader->GetTransformList()->front().GetPointer());
  }

  template <class T, unsigned N>
  typename itk::Transform<T, N, N>::Pointer make_random(const std::string& name, bool zyx = false) {
    const auto transform = make<T, N>(name);
    auto fixed = transform->GetFixedParameters();
    for (unsigned i = 0; i < fixed.size(); ++i) fixed[i] = i < N ? uniform(50) : zyx;
    transform->SetFixedParameters(fixed);
    auto parameters = transform->GetParameters();
    // Three of these make a valid versor.
    for (T& value : parameters) value = static_cast<T>(uniform(0.57));
    if (name == "Rigid3DTransform") {
      std::copy_n(std::array<T, 9>{0, 0, 1, 1, 0, 0, 0, 1, 0}.begin(), 9, parameters.begin());
    }
    transform->SetParametersByValue(parameters);
    // In ITK 5.2 this class ignores its centre until that is set again.
    if (name == "VersorTransform") transform->SetFixedParameters(fixed);
    return transform;
  }

  template <class T, unsigned N>
  void expect_same(const itk::Transform<T, N, N>* transform, const std::string& name,
                   const std::vector<PerAxis>& points) {
    SCOPED_TRACE(transform->GetTransformTypeAsString() + " in " + name);
    const auto writer = itk::TransformFileWriterTemplate<T>::New();
    writer->SetInput(transform);
    writer->SetFileName(folder.path(name));
    writer->Update();
    const Transforms transforms = io::read_transforms(folder.path(name));
    if (const auto* affine = std::get_if<AffineTransform>(&transforms.back())) {
      EXPECT_EQ(affine->dimensions, static_cast<int>(N));
    }
    for (const PerAxis& point : points) {
      itk::Point<T, N> from;
      std::copy_n(point.begin(), N, from.begin());
      PerAxis expected = point;
      std::copy_n(transform->TransformPoint(from).begin(), N, expected.begin());
      EXPECT_THAT(moved(transforms, point),
                  Pointwise(DoubleNear(sizeof(T) == 4 ? 1e-4 : 1e-9), expected));
    }
  }

  std::vector<PerAxis> random_points() {
    std::vector<PerAxis> points(4);
    for (PerAxis& point : points) point = {uniform(99), uniform(99), uniform(99)};
    return points;
  }

  template <class T, unsigned N>
  void expect_classes(const std::vector<std::string>& names, bool zyx = false) {
    for (const std::string& name : names) {
      for (const char* file : {"a.tfm", "a.mat"}) {
        expect_same<T, N>(make_random<T, N>(name, zyx), file, random_points());
      }
    }
  }

  /// On a grid whose first two axes are turned by a right angle.
  template <unsigned N>
  void expect_field(const std::string& name) {
    const Numbers grid = N == 2 ? Numbers{4, 3, 10, 20, 2, 3, 0, -1, 1, 0}
                                : Numbers{4, 3, 3, 10, 20, 30, 2, 3, 4, 0, -1, 0, 1, 0, 0, 0, 0, 1};
    const auto field = make<double, N>(name);
    field->SetFixedParameters(itk::OptimizerParameters<double>(
        itk::Array<double>(grid.data(), static_cast<itk::SizeValueType>(grid.size()))));
    itk::OptimizerParameters<double> vectors(field->GetNumberOfParameters());
    for (double& value : vectors) value = uniform(5);
    field->SetParameters(vectors);
    const double z = N == 2 ? 0 : 34;
    for (const char* file : {"a.tfm", "a.mat"}) {
      expect_same<double, N>(field, file, {{10, 20, z}, {7, 24, z}, {4, 26, z}});
    }
  }

  std::mt19937 random{1};
};

TEST_F(TransformsFromItk, EachLinearClass) {
  const std::vector<std::string> both = {
      "IdentityTransform", "TranslationTransform",      "ScaleTransform",
      "AffineTransform",   "MatrixOffsetTransformBase", "CenteredAffineTransform"};
  expect_classes<double, 2>(both);
  expect_classes<double, 3>(both);
  expect_classes<double, 3>({"ScaleLogarithmicTransform", "ScalableAffineTransform"});
  expect_classes<double, 2>({"Rigid2DTransform", "Euler2DTransform", "CenteredRigid2DTransform",
                             "Similarity2DTransform", "CenteredSimilarity2DTransform"});
  expect_classes<double, 3>({"Rigid3DTransform", "QuaternionRigidTransform", "VersorTransform",
                             "VersorRigid3DTransform", "Similarity3DTransform",
                             "ScaleVersor3DTransform", "ScaleSkewVersor3DTransform",
                             "ComposeScaleSkewVersor3DTransform"});
  for (const bool zyx : {false, true}) {
    expect_classes<double, 3>({"Euler3DTransform", "CenteredEuler3DTransform"}, zyx);
  }
  expect_classes<float, 3>({"AffineTransform", "Euler3DTransform"});
}

TEST_F(TransformsFromItk, AComposite) {
  const auto composite = itk::CompositeTransform<double, 3>::New();
  for (const char* name : {"AffineTransform", "TranslationTransform", "Euler3DTransform"}) {
    composite->AddTransform(make_random<double, 3>(name));
  }
  expect_same<double, 3>(composite, "a.tfm", random_points());
}

TEST_F(TransformsFromItk, EachFieldClass) {
  for (const char* name :
       {"DisplacementFieldTransform", "GaussianSmoothingOnUpdateDisplacementFieldTransform",
        "BSplineSmoothingOnUpdateDisplacementFieldTransform"}) {
    expect_field<2>(name);
    expect_field<3>(name);
  }
}

#endif

}  // namespace
}  // namespace volfilt::test
