//! DXIL's stages, and the `dx.op` operations that chiaro generates (DXIL.rst, "Operations via external functions").

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Pixel,
    Vertex,
    Geometry,
    Hull,
    Domain,
    Compute,
    RayGeneration = 7,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
    Mesh,
    Amplification,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stages(u16);

impl Stages {
    pub const ALL: Self = Self(u16::MAX);
    pub const PIXEL: Self = Self::of(&[Stage::Pixel]);
    pub const GROUPED: Self = Self::of(&[Stage::Compute, Stage::Mesh, Stage::Amplification]);
    pub const QUADS: Self = Self(Self::PIXEL.0 | Self::GROUPED.0);
    pub const RAYS: Self = Self((2 << Stage::Callable as u16) - (1 << Stage::RayGeneration as u16));

    pub const fn of(stages: &[Stage]) -> Self {
        match stages {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u16 | Self::of(rest).0),
        }
    }

    pub fn has(self, stage: Stage) -> bool {
        self.0 >> stage as u16 & 1 != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Pure,
    /// Reads what cannot change while the shader runs.
    Fetches,
    Reads,
    /// Depends on which lanes are active.
    Meets,
    Writes,
    Waits,
    Ends,
}

pub struct Row {
    /// The function's name, less `dx.op.` and its overload.
    pub class: &'static str,
    /// A letter for the result, and one for each parameter after the opcode. `$` is the overload, `v` is void, `1bwil`
    /// are integers of 1 to 64 bits, and `hfd` floats of 16 to 64. Capitals are the structs of `dx.types`.
    pub signature: &'static str,
    /// `u` is a struct of the user's.
    pub overloads: &'static str,
    pub effect: Effect,
    /// The 5 of shader model 6.5.
    pub since: u32,
    pub stages: Stages,
}

macro_rules! operations {
    ($($name:ident = $code:literal, $class:literal, $signature:literal, $overloads:literal, $effect:ident, $since:literal,
       $stages:ident;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Operation {
            $($name = $code,)+
        }

        impl Operation {
            pub const ALL: &[Self] = &[$(Self::$name),+];

            pub fn row(self) -> &'static Row {
                match self {
                    $(Self::$name => &Row {
                        class: $class,
                        signature: $signature,
                        overloads: $overloads,
                        effect: Effect::$effect,
                        since: $since,
                        stages: Stages::$stages,
                    },)+
                }
            }
        }
    };
}

impl Operation {
    pub fn from_code(code: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|&operation| operation as u32 == code)
    }

    /// Whether it subtracts the values of neighbouring pixels.
    pub fn takes_derivatives(self) -> bool {
        self.row().stages == Stages::QUADS && self.row().effect != Effect::Meets
    }
}

operations! {
    LoadInput = 4, "loadInput", "$iibi", "hfwi", Pure, 0, ALL;
    StoreOutput = 5, "storeOutput", "viib$", "hfwi", Writes, 0, ALL;
    FAbs = 6, "unary", "$$", "hfd", Pure, 0, ALL;
    Saturate = 7, "unary", "$$", "hfd", Pure, 0, ALL;
    IsNaN = 8, "isSpecialFloat", "1$", "f", Pure, 0, ALL;
    IsInf = 9, "isSpecialFloat", "1$", "f", Pure, 0, ALL;
    Cos = 12, "unary", "$$", "hf", Pure, 0, ALL;
    Sin = 13, "unary", "$$", "hf", Pure, 0, ALL;
    Tan = 14, "unary", "$$", "hf", Pure, 0, ALL;
    Acos = 15, "unary", "$$", "hf", Pure, 0, ALL;
    Asin = 16, "unary", "$$", "hf", Pure, 0, ALL;
    Atan = 17, "unary", "$$", "hf", Pure, 0, ALL;
    Hcos = 18, "unary", "$$", "hf", Pure, 0, ALL;
    Hsin = 19, "unary", "$$", "hf", Pure, 0, ALL;
    Htan = 20, "unary", "$$", "hf", Pure, 0, ALL;
    Exp = 21, "unary", "$$", "hf", Pure, 0, ALL;
    Frc = 22, "unary", "$$", "hf", Pure, 0, ALL;
    Log = 23, "unary", "$$", "hf", Pure, 0, ALL;
    Sqrt = 24, "unary", "$$", "hf", Pure, 0, ALL;
    Rsqrt = 25, "unary", "$$", "hf", Pure, 0, ALL;
    RoundEven = 26, "unary", "$$", "hf", Pure, 0, ALL;
    Floor = 27, "unary", "$$", "hf", Pure, 0, ALL;
    Ceiling = 28, "unary", "$$", "hf", Pure, 0, ALL;
    Truncate = 29, "unary", "$$", "hf", Pure, 0, ALL;
    Bfrev = 30, "unary", "$$", "wil", Pure, 0, ALL;
    Countbits = 31, "unaryBits", "i$", "wil", Pure, 0, ALL;
    FirstbitLo = 32, "unaryBits", "i$", "wil", Pure, 0, ALL;
    FirstbitHi = 33, "unaryBits", "i$", "wil", Pure, 0, ALL;
    FirstbitSHi = 34, "unaryBits", "i$", "wil", Pure, 0, ALL;
    FMax = 35, "binary", "$$$", "hfd", Pure, 0, ALL;
    FMin = 36, "binary", "$$$", "hfd", Pure, 0, ALL;
    IMax = 37, "binary", "$$$", "wil", Pure, 0, ALL;
    IMin = 38, "binary", "$$$", "wil", Pure, 0, ALL;
    UMax = 39, "binary", "$$$", "wil", Pure, 0, ALL;
    UMin = 40, "binary", "$$$", "wil", Pure, 0, ALL;
    FMad = 46, "tertiary", "$$$$", "hfd", Pure, 0, ALL;
    Fma = 47, "tertiary", "$$$$", "d", Pure, 0, ALL;
    Dot2 = 54, "dot2", "$$$$$", "hf", Pure, 0, ALL;
    Dot3 = 55, "dot3", "$$$$$$$", "hf", Pure, 0, ALL;
    Dot4 = 56, "dot4", "$$$$$$$$$", "hf", Pure, 0, ALL;
    CreateHandle = 57, "createHandle", "Hbii1", "", Fetches, 0, ALL;
    CBufferLoadLegacy = 59, "cbufferLoadLegacy", "CHi", "hfdwil", Fetches, 0, ALL;
    Sample = 60, "sample", "RHHffffiiif", "hfwi", Reads, 0, QUADS;
    SampleBias = 61, "sampleBias", "RHHffffiiiff", "hfwi", Reads, 0, QUADS;
    SampleLevel = 62, "sampleLevel", "RHHffffiiif", "hfwi", Reads, 0, ALL;
    SampleGrad = 63, "sampleGrad", "RHHffffiiifffffff", "hfwi", Reads, 0, ALL;
    SampleCmp = 64, "sampleCmp", "RHHffffiiiff", "hf", Reads, 0, QUADS;
    SampleCmpLevelZero = 65, "sampleCmpLevelZero", "RHHffffiiif", "hf", Reads, 0, ALL;
    TextureLoad = 66, "textureLoad", "RHiiiiiii", "hfwi", Reads, 0, ALL;
    TextureStore = 67, "textureStore", "vHiii$$$$b", "hfwi", Writes, 0, ALL;
    BufferLoad = 68, "bufferLoad", "RHii", "hfwi", Reads, 0, ALL;
    BufferStore = 69, "bufferStore", "vHii$$$$b", "hfwi", Writes, 0, ALL;
    BufferUpdateCounter = 70, "bufferUpdateCounter", "iHb", "", Writes, 0, ALL;
    CheckAccessFullyMapped = 71, "checkAccessFullyMapped", "1$", "i", Reads, 0, ALL;
    GetDimensions = 72, "getDimensions", "DHi", "", Fetches, 0, ALL;
    TextureGather = 73, "textureGather", "RHHffffiii", "hfwi", Reads, 0, ALL;
    TextureGatherCmp = 74, "textureGatherCmp", "RHHffffiiif", "hfwi", Reads, 0, ALL;
    Texture2DMSGetSamplePosition = 75, "texture2DMSGetSamplePosition", "SHi", "", Fetches, 0, ALL;
    RenderTargetGetSamplePosition = 76, "renderTargetGetSamplePosition", "Si", "", Fetches, 0, PIXEL;
    RenderTargetGetSampleCount = 77, "renderTargetGetSampleCount", "i", "", Fetches, 0, PIXEL;
    AtomicBinOp = 78, "atomicBinOp", "$Hiiii$", "il", Writes, 0, ALL;
    AtomicCompareExchange = 79, "atomicCompareExchange", "$Hiii$$", "il", Writes, 0, ALL;
    Barrier = 80, "barrier", "vi", "", Waits, 0, ALL;
    CalculateLOD = 81, "calculateLOD", "$HHfff1", "f", Reads, 0, QUADS;
    Discard = 82, "discard", "v1", "", Writes, 0, PIXEL;
    DerivCoarseX = 83, "unary", "$$", "hf", Pure, 0, QUADS;
    DerivCoarseY = 84, "unary", "$$", "hf", Pure, 0, QUADS;
    DerivFineX = 85, "unary", "$$", "hf", Pure, 0, QUADS;
    DerivFineY = 86, "unary", "$$", "hf", Pure, 0, QUADS;
    EvalSnapped = 87, "evalSnapped", "$iibii", "hf", Pure, 0, PIXEL;
    EvalSampleIndex = 88, "evalSampleIndex", "$iibi", "hf", Pure, 0, PIXEL;
    EvalCentroid = 89, "evalCentroid", "$iib", "hf", Pure, 0, PIXEL;
    SampleIndex = 90, "sampleIndex", "$", "i", Pure, 0, PIXEL;
    Coverage = 91, "coverage", "$", "i", Pure, 0, PIXEL;
    InnerCoverage = 92, "innerCoverage", "$", "i", Pure, 0, PIXEL;
    ThreadId = 93, "threadId", "$i", "i", Pure, 0, GROUPED;
    GroupId = 94, "groupId", "$i", "i", Pure, 0, GROUPED;
    ThreadIdInGroup = 95, "threadIdInGroup", "$i", "i", Pure, 0, GROUPED;
    FlattenedThreadIdInGroup = 96, "flattenedThreadIdInGroup", "$", "i", Pure, 0, GROUPED;
    EmitStream = 97, "emitStream", "vb", "", Writes, 0, ALL;
    CutStream = 98, "cutStream", "vb", "", Writes, 0, ALL;
    GSInstanceID = 100, "gsInstanceID", "$", "i", Pure, 0, ALL;
    MakeDouble = 101, "makeDouble", "$ii", "d", Pure, 0, ALL;
    SplitDouble = 102, "splitDouble", "P$", "d", Pure, 0, ALL;
    LoadOutputControlPoint = 103, "loadOutputControlPoint", "$iibi", "hfwi", Pure, 0, ALL;
    LoadPatchConstant = 104, "loadPatchConstant", "$iib", "hfwi", Pure, 0, ALL;
    DomainLocation = 105, "domainLocation", "$b", "f", Pure, 0, ALL;
    StorePatchConstant = 106, "storePatchConstant", "viib$", "hfwi", Writes, 0, ALL;
    OutputControlPointID = 107, "outputControlPointID", "$", "i", Pure, 0, ALL;
    PrimitiveID = 108, "primitiveID", "$", "i", Pure, 0, ALL;
    WaveIsFirstLane = 110, "waveIsFirstLane", "1", "", Meets, 0, ALL;
    WaveGetLaneIndex = 111, "waveGetLaneIndex", "i", "", Reads, 0, ALL;
    WaveGetLaneCount = 112, "waveGetLaneCount", "i", "", Pure, 0, ALL;
    WaveAnyTrue = 113, "waveAnyTrue", "11", "", Meets, 0, ALL;
    WaveAllTrue = 114, "waveAllTrue", "11", "", Meets, 0, ALL;
    WaveActiveAllEqual = 115, "waveActiveAllEqual", "1$", "hfd1wil", Meets, 0, ALL;
    WaveActiveBallot = 116, "waveActiveBallot", "F1", "", Meets, 0, ALL;
    WaveReadLaneAt = 117, "waveReadLaneAt", "$$i", "hfd1wil", Meets, 0, ALL;
    WaveReadLaneFirst = 118, "waveReadLaneFirst", "$$", "hfd1wil", Meets, 0, ALL;
    WaveActiveOp = 119, "waveActiveOp", "$$bb", "hfdwil", Meets, 0, ALL;
    WaveActiveBit = 120, "waveActiveBit", "$$b", "wil", Meets, 0, ALL;
    WavePrefixOp = 121, "wavePrefixOp", "$$bb", "hfdwil", Meets, 0, ALL;
    QuadReadLaneAt = 122, "quadReadLaneAt", "$$i", "hfd1wil", Meets, 0, QUADS;
    QuadOp = 123, "quadOp", "$$b", "hfdwil", Meets, 0, QUADS;
    LegacyF32ToF16 = 130, "legacyF32ToF16", "if", "", Pure, 0, ALL;
    LegacyF16ToF32 = 131, "legacyF16ToF32", "fi", "", Pure, 0, ALL;
    WaveAllBitCount = 135, "waveAllOp", "i1", "", Meets, 0, ALL;
    WavePrefixBitCount = 136, "wavePrefixOp", "i1", "", Meets, 0, ALL;
    AttributeAtVertex = 137, "attributeAtVertex", "$iibb", "hfwi", Pure, 1, PIXEL;
    ViewID = 138, "viewID", "$", "i", Pure, 1, ALL;
    RawBufferLoad = 139, "rawBufferLoad", "RHiibi", "hfwi", Reads, 2, ALL;
    RawBufferStore = 140, "rawBufferStore", "vHii$$$$bi", "hfwi", Writes, 2, ALL;
    InstanceID = 141, "instanceID", "$", "i", Pure, 3, RAYS;
    InstanceIndex = 142, "instanceIndex", "$", "i", Pure, 3, RAYS;
    HitKind = 143, "hitKind", "$", "i", Pure, 3, RAYS;
    RayFlags = 144, "rayFlags", "$", "i", Pure, 3, RAYS;
    DispatchRaysIndex = 145, "dispatchRaysIndex", "$b", "i", Pure, 3, RAYS;
    DispatchRaysDimensions = 146, "dispatchRaysDimensions", "$b", "i", Pure, 3, RAYS;
    WorldRayOrigin = 147, "worldRayOrigin", "$b", "f", Pure, 3, RAYS;
    WorldRayDirection = 148, "worldRayDirection", "$b", "f", Pure, 3, RAYS;
    ObjectRayOrigin = 149, "objectRayOrigin", "$b", "f", Pure, 3, RAYS;
    ObjectRayDirection = 150, "objectRayDirection", "$b", "f", Pure, 3, RAYS;
    ObjectToWorld = 151, "objectToWorld", "$ib", "f", Pure, 3, RAYS;
    WorldToObject = 152, "worldToObject", "$ib", "f", Pure, 3, RAYS;
    RayTMin = 153, "rayTMin", "$", "f", Pure, 3, RAYS;
    RayTCurrent = 154, "rayTCurrent", "$", "f", Reads, 3, RAYS;
    IgnoreHit = 155, "ignoreHit", "v", "", Ends, 3, RAYS;
    AcceptHitAndEndSearch = 156, "acceptHitAndEndSearch", "v", "", Ends, 3, RAYS;
    TraceRay = 157, "traceRay", "vHiiiiiffffffff$", "u", Writes, 3, RAYS;
    ReportHit = 158, "reportHit", "1fi$", "u", Writes, 3, RAYS;
    CallShader = 159, "callShader", "vi$", "u", Writes, 3, RAYS;
    CreateHandleForLib = 160, "createHandleForLib", "H$", "u", Fetches, 3, ALL;
    PrimitiveIndex = 161, "primitiveIndex", "$", "i", Pure, 3, RAYS;
    Dot4AddI8Packed = 163, "dot4AddPacked", "$iii", "i", Pure, 4, ALL;
    Dot4AddU8Packed = 164, "dot4AddPacked", "$iii", "i", Pure, 4, ALL;
    WaveMatch = 165, "waveMatch", "F$", "hfdwil", Meets, 5, ALL;
    WaveMultiPrefixOp = 166, "waveMultiPrefixOp", "$$iiiibb", "hfdwil", Meets, 5, ALL;
    SetMeshOutputCounts = 168, "setMeshOutputCounts", "vii", "", Writes, 5, ALL;
    EmitIndices = 169, "emitIndices", "viiii", "", Writes, 5, ALL;
    GetMeshPayload = 170, "getMeshPayload", "$", "u", Fetches, 5, ALL;
    StoreVertexOutput = 171, "storeVertexOutput", "viib$i", "hfwi", Writes, 5, ALL;
    StorePrimitiveOutput = 172, "storePrimitiveOutput", "viib$i", "hfwi", Writes, 5, ALL;
    DispatchMesh = 173, "dispatchMesh", "viii$", "u", Writes, 5, ALL;
    WriteSamplerFeedback = 174, "writeSamplerFeedback", "vHHHfffff", "", Writes, 5, PIXEL;
    WriteSamplerFeedbackBias = 175, "writeSamplerFeedbackBias", "vHHHffffff", "", Writes, 5, PIXEL;
    WriteSamplerFeedbackLevel = 176, "writeSamplerFeedbackLevel", "vHHHfffff", "", Writes, 5, ALL;
    WriteSamplerFeedbackGrad = 177, "writeSamplerFeedbackGrad", "vHHHfffffffffff", "", Writes, 5, ALL;
    AllocateRayQuery = 178, "allocateRayQuery", "ii", "", Writes, 5, ALL;
    TraceRayInline = 179, "rayQuery_TraceRayInline", "viHiiffffffff", "", Writes, 5, ALL;
    Proceed = 180, "rayQuery_Proceed", "$i", "1", Writes, 5, ALL;
    Abort = 181, "rayQuery_Abort", "vi", "", Writes, 5, ALL;
    CommitNonOpaqueTriangleHit = 182, "rayQuery_CommitNonOpaqueTriangleHit", "vi", "", Writes, 5, ALL;
    CommitProceduralPrimitiveHit = 183, "rayQuery_CommitProceduralPrimitiveHit", "vif", "", Writes, 5, ALL;
    CommittedStatus = 184, "rayQuery_StateScalar", "$i", "i", Reads, 5, ALL;
    CandidateType = 185, "rayQuery_StateScalar", "$i", "i", Reads, 5, ALL;
    CandidateObjectToWorld3x4 = 186, "rayQuery_StateMatrix", "$iib", "f", Reads, 5, ALL;
    CandidateWorldToObject3x4 = 187, "rayQuery_StateMatrix", "$iib", "f", Reads, 5, ALL;
    CommittedObjectToWorld3x4 = 188, "rayQuery_StateMatrix", "$iib", "f", Reads, 5, ALL;
    CommittedWorldToObject3x4 = 189, "rayQuery_StateMatrix", "$iib", "f", Reads, 5, ALL;
    CandidateProceduralPrimitiveNonOpaque = 190, "rayQuery_StateScalar", "$i", "1", Reads, 5, ALL;
    CandidateTriangleFrontFace = 191, "rayQuery_StateScalar", "$i", "1", Reads, 5, ALL;
    CommittedTriangleFrontFace = 192, "rayQuery_StateScalar", "$i", "1", Reads, 5, ALL;
    CandidateTriangleBarycentrics = 193, "rayQuery_StateVector", "$ib", "f", Reads, 5, ALL;
    CommittedTriangleBarycentrics = 194, "rayQuery_StateVector", "$ib", "f", Reads, 5, ALL;
    QueryRayFlags = 195, "rayQuery_StateScalar", "$i", "i", Reads, 5, ALL;
    QueryWorldRayOrigin = 196, "rayQuery_StateVector", "$ib", "f", Reads, 5, ALL;
    QueryWorldRayDirection = 197, "rayQuery_StateVector", "$ib", "f", Reads, 5, ALL;
    QueryRayTMin = 198, "rayQuery_StateScalar", "$i", "f", Reads, 5, ALL;
    CandidateTriangleRayT = 199, "rayQuery_StateScalar", "$i", "f", Reads, 5, ALL;
    CommittedRayT = 200, "rayQuery_StateScalar", "$i", "f", Reads, 5, ALL;
    CandidateInstanceIndex = 201, "rayQuery_StateScalar", "$i", "i", Reads, 5, ALL;
    CandidateInstanceID = 202, "rayQuery_StateScalar", "$i", "i", Reads, 5, ALL;
    CandidateGeometryIndex = 203, "rayQuery_StateScalar", "$i", "i", Reads, 5, ALL;
    CandidatePrimitiveIndex = 204, "rayQuery_StateScalar", "$i", "i", Reads, 5, ALL;
    CandidateObjectRayOrigin = 205, "rayQuery_StateVector", "$ib", "f", Reads, 5, ALL;
    CandidateObjectRayDirection = 206, "rayQuery_StateVector", "$ib", "f", Reads, 5, ALL;
    CommittedInstanceIndex = 207, "rayQuery_StateScalar", "$i", "i", Reads, 5, ALL;
    CommittedInstanceID = 208, "rayQuery_StateScalar", "$i", "i", Reads, 5, ALL;
    CommittedGeometryIndex = 209, "rayQuery_StateScalar", "$i", "i", Reads, 5, ALL;
    CommittedPrimitiveIndex = 210, "rayQuery_StateScalar", "$i", "i", Reads, 5, ALL;
    CommittedObjectRayOrigin = 211, "rayQuery_StateVector", "$ib", "f", Reads, 5, ALL;
    CommittedObjectRayDirection = 212, "rayQuery_StateVector", "$ib", "f", Reads, 5, ALL;
    GeometryIndex = 213, "geometryIndex", "$", "i", Pure, 5, RAYS;
    CandidateInstanceContributionToHitGroupIndex = 214, "rayQuery_StateScalar", "$i", "i", Reads, 5, ALL;
    CommittedInstanceContributionToHitGroupIndex = 215, "rayQuery_StateScalar", "$i", "i", Reads, 5, ALL;
    AnnotateHandle = 216, "annotateHandle", "HHA", "", Pure, 6, ALL;
    CreateHandleFromBinding = 217, "createHandleFromBinding", "HBi1", "", Pure, 6, ALL;
    CreateHandleFromHeap = 218, "createHandleFromHeap", "Hi11", "", Pure, 6, ALL;
    IsHelperLane = 221, "isHelperLane", "$", "1", Reads, 6, ALL;
    QuadVote = 222, "quadVote", "$1b", "1", Meets, 7, QUADS;
    TextureGatherRaw = 223, "textureGatherRaw", "RHHffffii", "wil", Reads, 7, ALL;
    SampleCmpLevel = 224, "sampleCmpLevel", "RHHffffiiiff", "hf", Reads, 7, ALL;
    TextureStoreSample = 225, "textureStoreSample", "vHiii$$$$bi", "hfwi", Writes, 7, ALL;
    SampleCmpGrad = 254, "sampleCmpGrad", "RHHffffiiiffffffff", "hf", Reads, 8, ALL;
    SampleCmpBias = 255, "sampleCmpBias", "RHHffffiiifff", "hf", Reads, 8, QUADS;
    StartVertexLocation = 256, "startVertexLocation", "$", "i", Pure, 8, ALL;
    StartInstanceLocation = 257, "startInstanceLocation", "$", "i", Pure, 8, ALL;
}
