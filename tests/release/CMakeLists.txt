# What version 0.1.0 released must keep working. These tests describe it, so add to them for a new
# release, and never change them to suit the code.
saccade_add_test(release SOURCES released_calls_test.cpp released_types_test.cpp LIBRARIES saccade_io)

# Each header, included alone, must declare all that it did, through other headers too. The check is
# that this library compiles, as a user's code does: without SACCADE_NO_TRANSITIVE_INCLUDES.
add_library(released_headers OBJECT)
saccade_configure_target(released_headers)
target_link_libraries(released_headers PRIVATE saccade_core)

# released_header(NAME [INCLUDES headers...] [COMPLETE types or expressions...] [NAMES names...])
# INCLUDES are earlier calls' headers, whose declarations this one gave too. COMPLETE takes what must
# have a size, which a forward declaration has not. NAMES must only be declared.
function(released_header name)
  cmake_parse_arguments(ARG "" "" "INCLUDES;COMPLETE;NAMES" ${ARGN})
  list(TRANSFORM ARG_COMPLETE REPLACE ".+" "static_assert(sizeof(\\0) > 0)")
  list(TRANSFORM ARG_NAMES PREPEND "using saccade::")
  set(checks ${ARG_COMPLETE} ${ARG_NAMES})
  foreach(included IN LISTS ARG_INCLUDES)
    list(APPEND checks ${checks_of_${included}})
  endforeach()
  list(REMOVE_DUPLICATES checks)
  set(checks_of_${name} ${checks} PARENT_SCOPE)

  list(JOIN checks ";\n" checks)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/only_${name}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT
       "#include <saccade/${name}.hpp>\nusing namespace saccade;\n${checks};\n")
  target_sources(released_headers PRIVATE ${source})
endfunction()

released_header(error COMPLETE Error InvalidArgument BadFile DeviceFailure LimitExceeded)
released_header(device COMPLETE Backend "to_string(Backend{})" DeviceOptions DeviceInfo Device
                NAMES list_devices)
released_header(image COMPLETE Memory ImageView<float> Rgb Image<float> DepthView)
released_header(
  geometry
  INCLUDES image
  COMPLETE Vec3 Box Distortion Camera Pose Mesh PointCloud "Pose{} * Pose{}" "Pose{} * Vec3{}"
  NAMES inverse)
released_header(color INCLUDES geometry COMPLETE ColorView)
released_header(descriptors INCLUDES image COMPLETE Metric DescriptorView)
released_header(features INCLUDES descriptors device
                COMPLETE Keypoint Features OrbScore OrbOptions Orb SurfOptions Surf)
released_header(matching INCLUDES descriptors device COMPLETE Match MatcherOptions Matches Matcher)
released_header(
  homography
  INCLUDES device
  COMPLETE Correspondence<float> FitProblem<float> MotionModel FitMethod FitStatus FitReason
           "to_string(MotionModel{})" "to_string(FitMethod{})" "to_string(FitStatus{})"
           "to_string(FitReason{})" HomographyOptions HomographyFit HomographyEstimator)
released_header(registration INCLUDES features homography
                COMPLETE RegistrationOptions Alignment Registration)
released_header(
  flow
  INCLUDES device image
  COMPLETE FlowVector FlowView FrameView FlowField FlowPreset "to_string(FlowPreset{})" FlowOptions
           DenseFlow
  NAMES kUnknownFlow is_known)
released_header(needles INCLUDES flow geometry COMPLETE NeedleOptions Needles NeedleMap)
released_header(surface_map INCLUDES geometry COMPLETE SurfaceMap)
released_header(
  tracking
  INCLUDES device surface_map
  COMPLETE TrackingStatus TrackingReason "to_string(TrackingStatus{})" "to_string(TrackingReason{})"
           TrackingResult TrackerOptions Tracker)
released_header(volume INCLUDES color device surface_map
                COMPLETE VolumeOptions FieldSample TsdfVolume)
released_header(
  slam
  INCLUDES tracking volume
  COMPLETE SlamOptions KFusionBox Frame StageTimes SlamResult Slam
  NAMES kfusion_options render_depth)
released_header(trajectory INCLUDES geometry COMPLETE StampedPose Trajectory TrajectoryError
                NAMES poses_at absolute_trajectory_error)
released_header(
  io
  INCLUDES flow slam trajectory
  NAMES read_color read_grey read_depth_png write_png read_flow write_flow write_ply read_trajectory
        write_trajectory write_trajectory_log save_map load_map)
released_header(
  sequence
  INCLUDES slam trajectory
  COMPLETE FrameRange SequenceOptions SequenceColor SequenceFrame Sequence
  NAMES open_sequence)
released_header(saccade INCLUDES error io matching needles registration sequence)
