#pragma once

#include "support/volume.h"

// The part of `reference` and `tolerance` for the filters that are not plain convolutions.
namespace volfilt::test::family {

Volume<double> filtered(const Median& op, const Volume<double>& input);
Volume<double> filtered(const Morphology& op, const Volume<double>& input);
Volume<double> filtered(const GradientMagnitude& op, const Volume<double>& input);
Volume<double> filtered(const GaussianDerivative& op, const Volume<double>& input);
Volume<double> filtered(const Vesselness& op, const Volume<double>& input);
Volume<double> filtered(const Unsharp& op, const Volume<double>& input);
Volume<double> filtered(const Bilateral& op, const Volume<double>& input);
Volume<double> filtered(const Diffusion& op, const Volume<double>& input);
Volume<double> filtered(const Deconvolve& op, const Volume<double>& input);
Volume<double> filtered(const Warp& op, const Volume<double>& input);

// What multiplies the largest input in the bound on the error.
double gain(const Median& op);
double gain(const Morphology& op);
double gain(const GradientMagnitude& op);
double gain(const GaussianDerivative& op);
double gain(const Vesselness& op);
double gain(const Unsharp& op);
double gain(const Bilateral& op);
double gain(const Diffusion& op);
double gain(const Deconvolve& op);
double gain(const Warp& op);

/// The sum of the weights' magnitudes.
double magnitude(const std::vector<double>& weights);

/// ITK's recursive Gaussian as taps, cut where it is below the rounding of a double.
Taps recursive_response(const RecursiveGaussian& op);

}  // namespace volfilt::test::family
