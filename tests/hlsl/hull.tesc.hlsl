// The first invocation runs the patch constant function, once all control points are written.
// run: compile
// check: OpExecutionMode %main SpacingEqual
// check-dag: OpDecorate %out_var_BULGE Patch
// check-dag: OpDecorate %out_var_BULGE Location 0
// check-dag: OpDecorate %out_var_PLACE Location 1
// check: OpFunctionCall %Point
// check: OpControlBarrier
// check: OpIEqual
// check: OpFunctionCall %Constants
struct Point { float3 place : PLACE; };
struct Constants { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float bulge : BULGE; };

Constants constants(OutputPatch<Point, 3> points) { return (Constants)points[1].place.x; }

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("constants")]
Point main(InputPatch<Point, 3> points, uint id : SV_OutputControlPointID) { return points[id]; }
