export default { type: jsPsychSynthIllusion, practiceName: "Demonstration" };
